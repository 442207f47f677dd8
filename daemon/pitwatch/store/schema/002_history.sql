-- Gives chips ids, parts files from frames, and keeps people's decisions as a history.
-- `from_format_1.py` fills the new tables from the old ones, in the same transaction.
-- Columns marked "derived" are written by `derived.py` alone.
DROP TRIGGER frame_added;
DROP TRIGGER frame_removed;
DROP TRIGGER frame_changed;
DROP TRIGGER burst_reassigned;
DROP TRIGGER role_changed;
DROP TRIGGER burst_changed;
ALTER TABLE chips RENAME TO old_chips;
ALTER TABLE bursts RENAME TO old_bursts;
ALTER TABLE frames RENAME TO old_frames;
ALTER TABLE measurements RENAME TO old_measurements;
ALTER TABLE edits RENAME TO old_edits;

CREATE TABLE chips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,                   -- its folder, unless another chip has that name
    series TEXT NOT NULL,
    folder TEXT,                          -- the chip that its files' paths name
    awaited INTEGER NOT NULL DEFAULT 0,   -- only a table has named it so far
    host_id INTEGER REFERENCES chips,     -- the chip into whose folder its files were moved
    counts_for INTEGER REFERENCES chips,  -- derived: itself, unless it is merged or has a host
    details TEXT NOT NULL DEFAULT '{}',   -- derived: JSON
    revision INTEGER NOT NULL DEFAULT 0   -- rises with every change that its figures depend on
);
CREATE INDEX chips_named ON chips (name);

CREATE TABLE bursts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    home_id INTEGER NOT NULL REFERENCES chips,  -- the chip in whose folder it lies
    folder TEXT,                          -- its own; without one, pauses separate bursts
    number INTEGER,                       -- names a burst that has no folder
    origin_id INTEGER,                    -- the burst that it was split from
    recorded_um_per_px REAL,              -- the setting when it began
    last_frame_at REAL NOT NULL,
    ended INTEGER NOT NULL DEFAULT 0,
    finished_frame_id INTEGER NOT NULL DEFAULT 0,  -- frames up to this were there when it last ended
    news TEXT,                            -- since its last final judgement: 'live', 'archive' or 'moved'
    revision INTEGER NOT NULL DEFAULT 1,
    judged_revision INTEGER NOT NULL DEFAULT 0,
    chip_id INTEGER NOT NULL REFERENCES chips,  -- derived, as are the rest: the chip that it counts for
    name TEXT NOT NULL DEFAULT '',        -- no two in a chip are alike
    excluded INTEGER NOT NULL DEFAULT 0,
    um_per_px REAL,
    answer TEXT,                          -- to the question why it overwrote finished frames
    overwritten INTEGER NOT NULL DEFAULT 0  -- how many it overwrote, while that question is open
);
CREATE INDEX bursts_of_chip ON bursts (chip_id);
CREATE INDEX bursts_of_home ON bursts (home_id);
CREATE INDEX bursts_in_time ON bursts (last_frame_at);
CREATE INDEX bursts_to_judge ON bursts (id) WHERE revision != judged_revision OR news IS NOT NULL OR NOT ended;

-- One row for each exposure.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    burst_id INTEGER NOT NULL REFERENCES bursts,
    path BLOB NOT NULL,                   -- this and the next two: its main file, or the last that it had
    page INTEGER NOT NULL,
    content_hash TEXT NOT NULL,
    on_disk INTEGER NOT NULL DEFAULT 1,
    standing TEXT NOT NULL DEFAULT 'original',  -- of that file: or 'copy', or 'stray'
    moved INTEGER NOT NULL DEFAULT 0,     -- that file has changed since frames were last regrouped
    fresh INTEGER NOT NULL DEFAULT 0,     -- it arrived when none of its chip's files was in place
    overwritten_by INTEGER REFERENCES frames ON DELETE SET NULL,  -- after its burst had finished
    bands BLOB,                           -- see fingerprints.py; frames from format 1 have neither
    thumbnail BLOB,
    recorded_at REAL NOT NULL,
    analysis TEXT NOT NULL,               -- the model and search range that read it
    machine_verdict TEXT NOT NULL,
    confidence REAL NOT NULL,
    reason TEXT NOT NULL,
    scores TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    edge_width_px REAL,
    defocus_steps REAL,
    verdict TEXT NOT NULL,                -- derived, as are the rest: a person's if reviewed, otherwise the machine's
    reviewed INTEGER NOT NULL DEFAULT 0,
    measurement_id INTEGER,               -- the one that goes with the verdict
    set_aside INTEGER NOT NULL DEFAULT 0, -- it counts for no chip
    replaced INTEGER NOT NULL DEFAULT 0   -- another frame under its file name counts instead
);
CREATE INDEX frames_of_burst ON frames (burst_id, replaced, set_aside, verdict);
CREATE INDEX frames_with_verdict ON frames (replaced, verdict);
CREATE INDEX frames_in_doubt ON frames (reviewed, confidence);
CREATE INDEX frames_with_content ON frames (content_hash);
CREATE INDEX frames_with_pixels ON frames (bands);
CREATE INDEX frames_to_regroup ON frames (burst_id) WHERE moved;
CREATE INDEX frames_overwritten ON frames (overwritten_by) WHERE overwritten_by IS NOT NULL;

-- One row for each page of each file. A row outlives its file, so that the content is known if it turns up again.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    page INTEGER NOT NULL,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    present INTEGER NOT NULL DEFAULT 1,
    lesser INTEGER NOT NULL DEFAULT 0,    -- a preview or a second format, from which the frame is never read
    exposure_name TEXT NOT NULL           -- its path, less what tells formats and previews apart
);
CREATE INDEX files_at_path ON files (path);
CREATE INDEX files_of_frame ON files (frame_id);
CREATE INDEX files_with_content ON files (content_hash, page, present);
CREATE INDEX files_of_exposure ON files (exposure_name) WHERE present;
CREATE INDEX files_of_size ON files (size, modified_ns);

-- A row never changes: measuring a frame again gives it a new id.
CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    on_request INTEGER NOT NULL,          -- made because a person accepted the frame
    polarity TEXT,
    pit_count INTEGER NOT NULL,           -- those that `records.usable` takes
    oversize_pits INTEGER NOT NULL,
    edge_width_px REAL,
    defocus_steps REAL,
    focus_corrected INTEGER NOT NULL,
    sharp_regions BLOB NOT NULL,          -- a bit each, row by row, on records.AREA_GRID
    pits BLOB NOT NULL,                   -- rows laid out as records.PIT
    UNIQUE (frame_id, on_request)
);

CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at REAL NOT NULL,
    description TEXT NOT NULL,
    kind TEXT NOT NULL,                   -- 'correction', 'import' or 'final'
    browser TEXT,                         -- the one that it came from, if any
    newest_frame_id INTEGER NOT NULL,     -- when it was made
    undone_at REAL
);

-- For each subject and field, the decision of the latest edit that is not undone is in force.
CREATE TABLE decisions (
    subject TEXT NOT NULL,                -- 'chip', 'burst', 'frame' or 'calibration'
    subject_id NOT NULL,
    field TEXT NOT NULL,
    edit_id INTEGER NOT NULL REFERENCES edits,
    value TEXT NOT NULL,                  -- JSON
    PRIMARY KEY (subject, subject_id, field, edit_id)
) WITHOUT ROWID;
CREATE INDEX decisions_of_edit ON decisions (edit_id);

-- What has been worked out about a chip. Any row may be deleted.
CREATE TABLE caches (
    chip_id INTEGER NOT NULL REFERENCES chips,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,                    -- names all that the content depends on
    content BLOB NOT NULL,
    PRIMARY KEY (chip_id, kind)
);

CREATE TABLE frames_read (verdict TEXT PRIMARY KEY, total INTEGER NOT NULL);

-- Whoever changes a frame or a burst, the summaries and alerts that depend on it are redone.
CREATE TRIGGER frame_added AFTER INSERT ON frames BEGIN
    UPDATE bursts SET revision = revision + 1 WHERE id = new.burst_id;
END;
CREATE TRIGGER frame_removed AFTER DELETE ON frames BEGIN
    UPDATE bursts SET revision = revision + 1 WHERE id = old.burst_id;
END;
CREATE TRIGGER frame_changed AFTER UPDATE OF burst_id, replaced, verdict, analysis ON frames BEGIN
    UPDATE bursts SET revision = revision + 1 WHERE id IN (old.burst_id, new.burst_id);
END;
CREATE TRIGGER burst_reassigned AFTER UPDATE OF chip_id, name, excluded, um_per_px, overwritten ON bursts BEGIN
    UPDATE bursts SET revision = revision + 1 WHERE chip_id IN (old.chip_id, new.chip_id);
    UPDATE chips SET revision = revision + 1 WHERE id = old.chip_id;
END;
CREATE TRIGGER chip_changed AFTER UPDATE OF name, details ON chips BEGIN
    UPDATE bursts SET revision = revision + 1 WHERE chip_id = new.id;
END;
CREATE TRIGGER burst_changed AFTER UPDATE OF revision ON bursts BEGIN
    UPDATE chips SET revision = revision + 1 WHERE id = new.chip_id;
END;
