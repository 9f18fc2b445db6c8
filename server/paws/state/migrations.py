"""The store's tables. A released migration is never edited: a change is a new entry at the end."""

APPLICATION_ID = int.from_bytes(b"PAWS")

# An event's id is its run's number in the high bits and its seq in the low ones. One B-tree then serves every
# read, and a commit touches a single page of it.
SEQ_BITS = 32

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run_id TEXT NOT NULL UNIQUE,
            kind TEXT NOT NULL,
            request_id TEXT UNIQUE,
            request_hash TEXT,
            created REAL NOT NULL,
            owner TEXT,
            pool TEXT,
            due INTEGER NOT NULL DEFAULT 1,
            pruning INTEGER NOT NULL DEFAULT 0,
            last_seq INTEGER NOT NULL DEFAULT 0,
            signal_seq INTEGER NOT NULL DEFAULT 0,
            view TEXT NOT NULL
        )""",
        "CREATE INDEX runs_due ON runs (id) WHERE due",
        "CREATE INDEX runs_by_kind ON runs (kind, id)",
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY,
            version INTEGER NOT NULL,
            time REAL NOT NULL,
            type TEXT NOT NULL,
            step TEXT,
            payload TEXT NOT NULL
        )""",
        """CREATE TABLE questions (
            run INTEGER NOT NULL,
            question_id TEXT NOT NULL,
            asked INTEGER NOT NULL,
            answered INTEGER,
            open INTEGER NOT NULL DEFAULT 1,
            PRIMARY KEY (run, question_id)
        ) WITHOUT ROWID""",
        "CREATE INDEX questions_open ON questions (run, asked) WHERE open",
        """CREATE TRIGGER events_never_change BEFORE UPDATE ON events BEGIN
            SELECT RAISE(ABORT, 'the log is append-only');
        END""",
        """CREATE TRIGGER events_are_never_replaced BEFORE INSERT ON events
        WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id) BEGIN
            SELECT RAISE(ABORT, 'the log is append-only');
        END""",
        """CREATE TRIGGER events_go_only_by_pruning BEFORE DELETE ON events
        WHEN NOT EXISTS (
            SELECT 1 FROM runs WHERE id = OLD.id >> 32 AND pruning
            AND json_extract(view, '$.state') IN ('succeeded', 'failed', 'cancelled')
        ) BEGIN
            SELECT RAISE(ABORT, 'only the events of an ended run that paws prune has marked can be deleted');
        END""",
    ),
    (
        # A rerun's family is named after its first run, which itself has NULL here.
        "ALTER TABLE runs ADD COLUMN family TEXT",
        """WITH RECURSIVE parents AS (
            SELECT run_id, json_extract(payload, '$.from_run') AS parent
            FROM runs JOIN events ON events.id = (runs.id << 32) + 1 WHERE parent IS NOT NULL
        ), roots AS (
            SELECT run_id, parent AS root FROM parents WHERE parent NOT IN (SELECT run_id FROM parents)
            UNION SELECT parents.run_id, root FROM parents JOIN roots ON parent = roots.run_id
        ) UPDATE runs SET family = (SELECT root FROM roots WHERE roots.run_id = runs.run_id)""",
        "CREATE INDEX runs_by_family ON runs (family) WHERE family IS NOT NULL",
        """CREATE TABLE alarms (
            run INTEGER NOT NULL,
            question_id TEXT NOT NULL,
            time REAL NOT NULL,
            PRIMARY KEY (run, question_id)
        ) WITHOUT ROWID""",
        "CREATE TABLE addresses (token TEXT PRIMARY KEY, run INTEGER NOT NULL, question_id TEXT, value TEXT)",
        "CREATE INDEX addresses_by_run ON addresses (run, question_id)",
        "CREATE TABLE last_calls (extension TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID",
        """CREATE TABLE triggers (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            spec TEXT NOT NULL,
            state TEXT NOT NULL,
            reason TEXT,
            reach TEXT,
            created REAL NOT NULL,
            cursor REAL NOT NULL,
            retry_at REAL NOT NULL DEFAULT 0,
            failures INTEGER NOT NULL DEFAULT 0,
            untold INTEGER NOT NULL DEFAULT 0,
            token_hash TEXT
        )""",
        """CREATE TABLE firings (
            id INTEGER PRIMARY KEY,
            trigger INTEGER NOT NULL,
            key TEXT NOT NULL,
            fingerprint TEXT,
            reach TEXT,
            cursor REAL,
            run_id TEXT,
            outcome TEXT,
            error TEXT,
            time REAL NOT NULL,
            UNIQUE (trigger, key)
        )""",
        "CREATE INDEX firings_open ON firings (trigger, outcome) WHERE outcome IS NULL",
        "CREATE INDEX firings_by_trigger ON firings (trigger)",
        "CREATE INDEX firings_by_time ON firings (trigger, time)",
        "CREATE INDEX firings_by_fingerprint ON firings (trigger, fingerprint)",
    ),
)
