import numpy as np
import tifffile

from tests.running import eventually
from tests.scenes import save_burst


def test_a_poll_stays_under_30_kb_however_long_the_burst(service):
    folder = service.capture / ("a long name for a series " * 4).strip() / "chip"
    save_burst(folder, good=6)
    noise = np.random.default_rng(0).integers(0, 9, (1000, 32, 32), np.uint8)
    tifffile.imwrite(folder / "stack.tif", noise, photometric="minisblack")
    service.start()
    eventually(lambda: sum((service.counts() or {}).values()) == 1006, 120)
    assert service.get("/api/now")["burst"]["frame_count"] == 1006
    assert sum(len(service.http.get(f"/api/{path}").content) for path in ("now", "status", "alerts?limit=3")) < 30_000
