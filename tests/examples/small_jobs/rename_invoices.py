import re
import unicodedata
from datetime import datetime
from pathlib import Path

for file in sorted(Path("invoices").glob("*.pdf")):
    vendor, day = file.stem.split(" - ")
    plain = unicodedata.normalize("NFKD", vendor).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")
    target = file.with_name(f"{datetime.strptime(day, '%d %B %Y'):%Y-%m-%d}_{slug}.pdf")
    assert not target.exists(), f"{target} is already there"
    print(file.rename(target).name)
