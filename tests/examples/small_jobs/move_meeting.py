import sqlite3
from datetime import datetime, timedelta

db = sqlite3.connect("calendar/calendar.db")
rows = db.execute("select id, starts, ends from meetings where title = 'Budget review'").fetchall()
assert len(rows) == 1, "There is not exactly one such meeting"
meeting, starts, ends = rows[0]
starts, ends = (str(datetime.fromisoformat(time) + timedelta(minutes=90)) for time in (starts, ends))
db.execute("update meetings set starts = ?, ends = ? where id = ?", (starts, ends, meeting))
db.commit()
print(starts, ends)
