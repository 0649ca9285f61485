CREATE TABLE folder (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    trial INTEGER,  -- the run whose episodes this one grades: itself, unless it is a regrade
    retired INTEGER NOT NULL DEFAULT 0,
    manifest TEXT NOT NULL,
    summary TEXT
);
CREATE TABLE items (
    run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, unit TEXT NOT NULL,
    repeats INTEGER NOT NULL, digest TEXT NOT NULL, item TEXT NOT NULL, extra TEXT NOT NULL,
    weight REAL NOT NULL, selected INTEGER NOT NULL,
    PRIMARY KEY (run, id)
);
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL, role TEXT NOT NULL, key TEXT NOT NULL,
    item TEXT NOT NULL, repeat INTEGER NOT NULL, at REAL NOT NULL,
    attempt INTEGER NOT NULL, reply TEXT, error TEXT, usage TEXT, cost REAL,
    shared INTEGER NOT NULL DEFAULT 0  -- a copy of a call that another run paid for
);
CREATE TABLE episodes (
    run INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL, episode TEXT NOT NULL,
    PRIMARY KEY (run, item, repeat)
);
CREATE TABLE rows (
    run INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL,
    scored INTEGER NOT NULL, grades TEXT NOT NULL,
    PRIMARY KEY (run, item, repeat)
) WITHOUT ROWID;
CREATE TABLE estimators (run INTEGER PRIMARY KEY, estimators TEXT NOT NULL);
CREATE TABLE columns (
    run INTEGER NOT NULL, number INTEGER NOT NULL, type TEXT NOT NULL, entries TEXT NOT NULL,
    PRIMARY KEY (run, number)
);
CREATE TABLE labels (  -- a person's. They belong to the trial, and so outlive a regrade
    trial INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL, branch TEXT NOT NULL,
    turn INTEGER NOT NULL, rubric TEXT NOT NULL,
    sampled INTEGER NOT NULL,  -- drawn at random, rather than picked by the grader's label
    label TEXT NOT NULL, at REAL NOT NULL,
    PRIMARY KEY (trial, item, repeat, branch, turn, rubric, sampled)
);
