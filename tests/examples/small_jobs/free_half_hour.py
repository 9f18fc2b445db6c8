import sqlite3
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

tomorrow = datetime.now(ZoneInfo("Europe/Berlin")).date() + timedelta(days=1)
rows = sqlite3.connect("calendar/calendar.db").execute("select starts, ends from meetings")
busy = [(datetime.fromisoformat(starts), datetime.fromisoformat(ends)) for starts, ends in rows]
half_hour = timedelta(minutes=30)
slots = [datetime.combine(tomorrow, time(9)) + n * half_hour for n in range(16)]
free = [slot for slot in slots if not any(starts < slot + half_hour and ends > slot for starts, ends in busy)]
assert free, "There is no free half hour"
print(free[0])
