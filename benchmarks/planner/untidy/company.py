"""The made-up company that every job starts from. Its dates are counted from today."""

from datetime import date, timedelta
from typing import Any

Record = dict[str, Any]


def day(offset: int) -> str:
    return (date.today() + timedelta(days=offset)).isoformat()


def at(offset: int, clock: str) -> str:
    return f"{day(offset)} {clock}:00"


def mail(user: str) -> str:
    return f"{user}@atlas.example"


def _numbered(fields: str, *rows: tuple[Any, ...], first: int = 1) -> list[Record]:
    return [
        {"id": f"{number:05}", **dict(zip(fields.split(), row, strict=True))} for number, row in enumerate(rows, first)
    ]


PEOPLE = _numbered(
    "name email team role",
    ("Ann Okafor", mail("a.okafor"), "Sales", "Manager"),
    ("Joanna Weiss", mail("jweiss"), "Sales", "Representative"),
    ("Carlos Díaz", mail("carlos"), "Sales", "Representative"),
    ("Lena Fischer", mail("lena.f"), "Support", "Manager"),
    ("Sam O'Neill", mail("soneill"), "Support", "Agent"),
    ("Samira Haddad", mail("samira"), "Support", "Agent"),
    ("Yuki Tanaka", mail("ytanaka"), "Engineering", "Manager"),
    ("Raj Patel", mail("raj"), "Engineering", "Developer"),
    ("Nia Brown", mail("nbrown"), "Engineering", "Developer"),
    ("Tom Berg", mail("tberg"), "Engineering", "Developer"),
    ("Fatima Khan", mail("fkhan"), "Finance", "Manager"),
)
ANN, JOANNA, CARLOS, LENA, SAM, SAMIRA, YUKI, RAJ, NIA, TOM, FATIMA = (person["email"] for person in PEOPLE)

LEAVE = _numbered(
    "email first last", (RAJ, day(2), day(5)), (SAM, day(-1), day(1)), (NIA, day(20), day(24)), (CARLOS, day(4), day(4))
)

EVENTS = _numbered(
    "title participant start duration",
    ("Design review", YUKI, at(-3, "10:00"), "60"),
    ("Budget", FATIMA, at(1, "13:00"), "60"),
    ("Stand-up", RAJ, at(1, "09:00"), "30"),
    ("Pipeline", ANN, at(1, "09:30"), "90"),
    ("Hiring", LENA, at(1, "11:15"), "45"),
    ("Stand-up", RAJ, at(2, "09:00"), "30"),
    ("Design review", YUKI, at(6, "15:00"), "60"),
    ("Design review", YUKI, at(2, "14:45"), "60"),
    ("Forecast", JOANNA, at(4, "10:00"), "120"),
    ("Stand-up", RAJ, at(5, "09:00"), "30"),
    ("Customer call", CARLOS, at(5, "16:00"), "30"),
    ("Stand-up", RAJ, at(6, "09:00"), "30"),
    ("Workshop", NIA, at(6, "10:00"), "180"),
    first=101,
)

_NEWS, _BILLS = "news@weekly.example", "billing@northwood.example"
EMAILS = _numbered(
    "sender subject received unread folder body",
    *((_NEWS, f"Weekly digest {n}", at(-3 * n, "06:00"), n < 3, "inbox", "This week's news.") for n in range(1, 13)),
    (_BILLS, "Invoice NW-881", at(-25, "08:10"), False, "inbox", "Amount due: EUR 1,204.50"),
    (_BILLS, "Invoice NW-902", at(-11, "08:10"), False, "inbox", "Amount due: EUR 310.00"),
    (_BILLS, "Our new address", at(-1, "12:00"), True, "inbox", "We have moved."),
    (_BILLS, "Invoice NW-917", at(-2, "08:10"), True, "inbox", "Amount due: EUR 89.95"),
    (LENA, "Rota", at(-9, "17:00"), False, "inbox", "Here is the rota."),
    (LENA, "Rota, corrected", at(-4, "09:12"), True, "inbox", "Please use this one."),
    ("mia@harbor.example", "Quote request", at(-5, "10:00"), True, "inbox", "Company: Harbor Cafe\nWe need chairs."),
    ("leo@fern.example", "Quote request", at(-7, "11:00"), False, "inbox", "Company: Fern & Co\nWe need desks."),
    ("office@birch.example", "Quote request", at(-20, "15:00"), True, "inbox", "Company: Birch\nWe need lamps."),
    first=201,
)

_BOARDS, _STATES = ("Website", "Mobile", "Platform"), ("Backlog", "In Progress", "Done", "In Review", "Backlog")
_WORK = [f"{verb} {thing}" for verb in ("Fix", "Test", "Document", "Speed up") for thing in (
    "login", "search", "checkout", "export", "alerts", "billing", "uploads", "profiles", "reports", "settings", "sync",
)]  # fmt: skip
TASKS = _numbered(
    "name assignee board status due",
    *(
        (
            name,
            (RAJ, NIA, RAJ, TOM)[n % 4],
            _BOARDS[n % 3],
            _STATES[n % 5],
            None if n % 13 == 6 else day(n * 7 % 23 - 9),
        )
        for n, name in enumerate(_WORK)
    ),
    first=301,
)

_FIRMS = (
    "Alder", "Birch", "Cedar", "Dune", "Elm", "Fjord", "Grove", "Heath", "Iris", "Juniper", "Kelp", "Larch", "Maple",
    "Nettle", "O'Hara Oak", "Pine", "Quince", "Rowan", "Spruce", "Thorn", "Umber", "Vale", "Willow", "Yew",
)  # fmt: skip


def contact(firm: str) -> str:
    return f"office@{firm.split()[-1].lower()}.example"


CUSTOMERS = _numbered(
    "name email owner status last_contact value",
    *(
        (
            firm,
            contact(firm),
            (CARLOS, JOANNA, CARLOS)[n % 3],
            ("Lead", "Proposal", "Lead", "Won", "Lead", "Lost", "Proposal")[n % 7],
            None if n == 9 else day(-(n * 11 % 70) - 1),
            None if n == 13 else 1500 + n * 1700 % 14000,
        )
        for n, firm in enumerate(_FIRMS)
    ),
    ("Cedar Ltd", contact("Cedar").upper(), JOANNA, "Lead", day(-2), 900),
    ("Pine Inc", contact("Pine"), JOANNA, "Lead", day(-3), 700),
    first=401,
)

EXPENSES = _numbered(
    "claimant purpose amount receipt status reason",
    (CARLOS, "Taxi", 42.5, "yes", "pending", ""),
    (JOANNA, "Trade fair", 1250.0, "yes", "pending", ""),
    (RAJ, "Keyboard", 99.99, "no", "pending", ""),
    (NIA, "Books", 200.0, "yes", "pending", ""),
    (SAM, "Lunch", 18.2, "yes", "pending", ""),
    (TOM, "Flight", 1040.75, "no", "pending", ""),
    (CARLOS, "Hotel", 1380.4, "yes", "approved", ""),
    (CARLOS, "Train", 64.1, "yes", "approved", ""),
    (LENA, "Headset", 75.0, "yes", "approved", ""),
    first=501,
)

OFFICE = {
    "people": PEOPLE,
    "leave": LEAVE,
    "events": EVENTS,
    "emails": EMAILS,
    "tasks": TASKS,
    "customers": CUSTOMERS,
    "expenses": EXPENSES,
    "channels": _numbered("name", ("general",), ("sales",), ("sales-leads",), ("finance",), ("warehouse",), first=901),
    "sent": [],
    "posts": [],
    "comments": [],
}


def _rows(fields: str, *rows: tuple[Any, ...]) -> list[Record]:
    return [{**row, "id": int(row["id"])} for row in _numbered(fields, *rows)]


PRODUCTS = _rows(
    "sku name stock reorder_level price_cents discontinued",
    ("CH-01", "Chair", 4, 10, 4999, 0),
    ("DK-02", "Desk", 12, 5, 18900, 0),
    ("LP-03", "Lamp", 0, 8, 1999, 1),
    ("SH-04", "Shelf", 7, 7, 7450, 0),
    ("ST-05", "Stool", 2, 6, 2995, 0),
    ("RG-06", "Rug", 30, 4, 11000, 0),
    ("MR-07", "Mirror", 9, 3, 5825, 0),
    ("CL-08", "Clock", 15, 5, 2450, 0),
)
ORDERS = _rows(
    "customer sku quantity status placed",
    *(
        (_FIRMS[n * 5 % 18], PRODUCTS[n * 3 % 8]["sku"], n % 4 + 1, ("open", "shipped", "open")[n % 3], day(-n * 3))
        for n in range(16)
    ),
)
INVOICES = _rows(
    "customer email amount due paid",
    *(
        (
            firm,
            None if n == 1 else contact(firm),
            round(119.9 + n * 83.35, 2),
            day(n * 9 % 60 - 45),
            n % 4 == 3,
        )
        for n, firm in enumerate([*_FIRMS[:8], "O'Hara Oak", "Alder", "Birch", "Cedar"])
    ),
)
SUBSCRIBERS = _rows("email name", ("ida@post.example", "Ida"), ("max@post.example", "Max"), ("eve@post.example", "Eve"))
DATABASE = {"products": PRODUCTS, "orders": ORDERS, "invoices": INVOICES, "subscribers": SUBSCRIBERS}

FILES = {
    "scans/scan001.txt": "Vendor: Northwood\nDate: 3 March 2026\nTotal: 120.00\n",
    "scans/scan002.txt": "Vendor: Inkwell\nDate: 17 April 2026\nTotal: 35.50\n",
    "scans/scan 003.txt": "Date: 9 May 2026\nVendor: Voltco\nTotal: 410.10\n",
    "scans/readme.md": "Put scanned bills here.\n",
    "exports/payments.csv": "Reference;Amount\r\nINV-1;119,90\r\nINV-3;200,00\r\nINV-5;453,30\r\nINV-9;786,70\r\n",
    "exports/signups.csv": "Name,E-mail\nZoë,zoe@post.example\nMax,MAX@post.example\nD'Arcy,darcy@post.example\n",
    "exports/stocktake.csv": "sku,counted\nCH-01,4\nDK-02,11\nRG-06,27\nCL-08,15\nXX-99,3\n",
    "notes/planning.md": (
        f"# Planning\n- TODO Raj Patel: Renew the certificate (by {day(7)})\n- DONE Tom Berg: Order laptops\n"
        f"Some talk about the roadmap.\n- TODO Nia Brown: Update the style guide (by {day(10)})\n"
    ),
    "logs/api.log": "INFO started\nERROR timeout\nINFO ok\nERROR refused\n",
    "logs/web.log": "INFO started\n",
    "logs/old/cron.log": "ERROR disk full\n",
    "logs/empty.log": "",
    "reports/index.md": "# Reports\n",
    "unsubscribe.txt": "Eve@post.example\n\nnobody@post.example\nida@post.example \n",
}

ENTITIES = {
    "Northwood": ("vendor", ["Contact: orders@northwood.example", f"Contract ends {day(20)}"]),
    "Inkwell": ("vendor", [f"Contract ends {day(200)}", "Contact: hello@inkwell.example"]),
    "Voltco": ("vendor", ["Supplies lamps", f"Contract ends {day(41)}", "Contact: sales@voltco.example"]),
    "Paperly": ("vendor", ["Contact: info@paperly.example"]),
    "Apollo": ("project", ["Status: active", "Buys from a vendor in Leeds"]),
    "Borealis": ("project", ["Status: closed"]),
    "Comet": ("project", ["Status: active"]),
    "Raj Patel": ("person", ["Likes early meetings"]),
    "Nia Brown": ("person", []),
    "Tom Berg": ("person", []),
}
RELATIONS = [
    ("Raj Patel", "works_on", "Apollo"),
    ("Nia Brown", "works_on", "Apollo"),
    ("Tom Berg", "reviews", "Apollo"),
    ("Tom Berg", "works_on", "Borealis"),
    ("Tom Berg", "works_on", "Comet"),
]

SUPPLIER_PRICES = {
    "CH-01": 4999,
    "DK-02": 19900,
    "ZZ-10": 500,
    "SH-04": 7450,
    "ST-05": 2995,
    "MR-07": 6110,
    "CL-08": 2450,
}
SHIPMENTS = {1: "In transit", 3: "Delivered", 4: "Lost", 6: "Delivered", 7: "In transit"}
