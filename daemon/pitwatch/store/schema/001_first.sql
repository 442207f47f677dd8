-- Times are seconds since 1970.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE chips (
    id TEXT PRIMARY KEY,
    series TEXT NOT NULL,
    role TEXT NOT NULL DEFAULT 'calibration',
    energy_mev REAL,
    absorber_al_um REAL,
    absorber_tolerance_um REAL,
    etch_hours REAL,
    etch_celsius REAL,
    etch_molarity REAL,
    note TEXT,
    excluded_because TEXT,
    expected INTEGER NOT NULL DEFAULT 0,  -- only a table has named it so far
    merged_into TEXT,                     -- where new bursts in this chip's folder go
    revision INTEGER NOT NULL DEFAULT 0,  -- rises with every change to its frames
    summary TEXT,                         -- this and the next two are a cache, good for summary_key
    proton_radii TEXT,
    shares TEXT,
    summary_key TEXT
);

CREATE TABLE bursts (
    id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,                 -- the chip that its paths name
    name TEXT NOT NULL,
    number INTEGER,                       -- set when pauses, not folders, separate bursts
    chip TEXT NOT NULL REFERENCES chips,  -- the chip that it counts for
    excluded INTEGER NOT NULL DEFAULT 0,
    ended INTEGER NOT NULL DEFAULT 0,
    finished_frame_id INTEGER NOT NULL DEFAULT 0,  -- frames up to this were there when it last ended
    stale INTEGER NOT NULL DEFAULT 1,     -- its alerts need another look
    quiet TEXT,                           -- why it notifies nobody: 'archive' or 'moved'
    overwritten INTEGER NOT NULL DEFAULT 0,  -- finished frames that its files replaced
    um_per_px REAL,
    last_frame_at REAL NOT NULL,
    UNIQUE (folder, name)
);
CREATE INDEX bursts_by_chip ON bursts (chip);
CREATE INDEX bursts_by_time ON bursts (last_frame_at);
CREATE INDEX bursts_unsettled ON bursts (id) WHERE stale OR NOT ended;

CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    burst_id INTEGER NOT NULL REFERENCES bursts,
    path BLOB NOT NULL,
    page INTEGER NOT NULL,
    content_hash TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    on_disk INTEGER NOT NULL DEFAULT 1,   -- the file at path has this content
    replaced INTEGER NOT NULL DEFAULT 0,  -- other content at this path counts instead
    recorded_at REAL NOT NULL,
    analysis TEXT NOT NULL,               -- the model and search range that read it
    machine_verdict TEXT NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0,
    verdict TEXT NOT NULL,                -- a person's if reviewed, otherwise the machine's
    confidence REAL NOT NULL,
    reason TEXT NOT NULL,
    scores TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    edge_width_px REAL
);
CREATE INDEX frames_by_path ON frames (path);
CREATE INDEX frames_by_hash ON frames (content_hash, page, on_disk);
CREATE INDEX frames_by_burst ON frames (burst_id, replaced, verdict);
CREATE INDEX frames_by_verdict ON frames (replaced, verdict);
CREATE INDEX frames_by_doubt ON frames (reviewed, confidence);

-- A row never changes: measuring a frame again gives it a new id.
CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    frame_id INTEGER NOT NULL UNIQUE REFERENCES frames ON DELETE CASCADE,
    polarity TEXT,
    pit_count INTEGER NOT NULL,           -- whole and in focus
    oversize_pits INTEGER NOT NULL,
    sharp_regions BLOB NOT NULL,          -- a byte each, row by row
    pits BLOB NOT NULL                    -- rows laid out as records.PIT
);

CREATE TABLE calibrations (name TEXT PRIMARY KEY, content TEXT NOT NULL);

CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at REAL NOT NULL,
    description TEXT NOT NULL,
    newest_burst_id INTEGER NOT NULL,     -- when it was made
    previous TEXT NOT NULL                -- JSON: [table, row id, {column: value}], to undo it
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    burst_id INTEGER REFERENCES bursts,
    message TEXT NOT NULL,
    active INTEGER NOT NULL DEFAULT 1,
    acknowledged INTEGER NOT NULL DEFAULT 0,
    unsent_because TEXT,
    raised_at REAL NOT NULL,
    resolved_at REAL
);
CREATE INDEX alerts_by_burst ON alerts (burst_id);
CREATE INDEX alerts_by_state ON alerts (active);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    alert_id INTEGER NOT NULL REFERENCES alerts,
    destination TEXT NOT NULL,            -- a fingerprint; the URL holds secrets
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',  -- or delivered, or cancelled
    attempts INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX outbox_by_alert ON outbox (alert_id);
CREATE INDEX outbox_by_state ON outbox (state, destination);

-- Whoever changes a frame or a burst, the summaries and alerts that depend on it are redone.
CREATE TRIGGER frame_added AFTER INSERT ON frames BEGIN
    UPDATE bursts SET stale = 1 WHERE id = new.burst_id;
END;
CREATE TRIGGER frame_removed AFTER DELETE ON frames BEGIN
    UPDATE bursts SET stale = 1 WHERE id = old.burst_id;
END;
CREATE TRIGGER frame_changed AFTER UPDATE OF burst_id, replaced, verdict, analysis ON frames BEGIN
    UPDATE bursts SET stale = 1 WHERE id IN (old.burst_id, new.burst_id);
END;
CREATE TRIGGER burst_reassigned AFTER UPDATE OF chip, excluded, um_per_px ON bursts BEGIN
    UPDATE bursts SET stale = 1 WHERE chip IN (old.chip, new.chip);
    UPDATE chips SET revision = revision + 1 WHERE id = old.chip;
END;
CREATE TRIGGER role_changed AFTER UPDATE OF role ON chips BEGIN
    UPDATE bursts SET stale = 1 WHERE chip = new.id;
END;
CREATE TRIGGER burst_changed AFTER UPDATE OF stale ON bursts WHEN new.stale BEGIN
    UPDATE chips SET revision = revision + 1 WHERE id = new.chip;
END;
