// The page shown until a capture folder has been chosen.
import { get } from "./api.js";
import { folderChooser } from "./parts/folder.js";

const chooser = folderChooser(await get("/api/settings"), () => location.reload());
document.getElementById("view").append(chooser);
