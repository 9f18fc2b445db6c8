"""The 20 jobs that may be looked at while PAWS is being improved. They are model-written."""

from benchmarks.planner.untidy import company as c
from benchmarks.planner.untidy.company import at, day
from benchmarks.planner.untidy.judging import added, changed, job, lines, mentions, removed

_LATE = [each for each in c.INVOICES if not each["paid"] and each["due"] < day(-30)]
_OPEN = [each for each in c.ORDERS if each["status"] == "open"]

JOBS = [
    job(
        "move_review",
        "Push my next design review back by 90 minutes.",
        "office.search_events office.update_event",
        changed("events", "00108", start=at(2, "16:15")),
    ),
    job(
        "clear_days",
        "I am away two, three and four days from today. Cancel my meetings on those days, and email each participant "
        'with the subject "Cancelled: " followed by the title of their meeting.',
        "office.list_events office.delete_event office.send_email",
        (removed("events", id) for id in ("00106", "00108", "00109")),
        added("sent", to=c.RAJ, subject="Cancelled: Stand-up"),
        added("sent", to=c.YUKI, subject="Cancelled: Design review"),
        added("sent", to=c.JOANNA, subject="Cancelled: Forecast"),
    ),
    job(
        "first_free_slot",
        'Book "Catch-up" with Samira for half an hour tomorrow, at the first time from 09:00 on when I am free.',
        "office.list_events office.find_email_address office.create_event",
        added("events", title="Catch-up", participant=c.SAMIRA, start=at(1, "12:00"), duration="30"),
    ),
    job(
        "archive_digests",
        "Archive every weekly digest in my inbox that I have already read.",
        "office.search_emails office.move_email",
        (changed("emails", each["id"], folder="archive") for each in c.EMAILS[:12] if not each["unread"]),
    ),
    job(
        "forward_invoice",
        "Forward the latest invoice from Northwood to whoever manages Finance.",
        "office.search_emails office.list_team office.forward_email",
        added("sent", to=c.FATIMA, about="00216", subject="Fwd: Invoice NW-917"),
    ),
    job(
        "hand_over_tasks",
        "Raj is moving to another project. Give all of his tasks that are not done to Tom.",
        "office.find_email_address office.search_tasks office.update_task",
        (
            changed("tasks", t["id"], assignee=c.TOM)
            for t in c.TASKS
            if t["assignee"] == c.RAJ and t["status"] != "Done"
        ),
    ),
    job(
        "cold_leads",
        "In the CRM, mark as Lost each lead that we last contacted more than 40 days ago. Leave those never contacted.",
        "office.search_customers office.update_customer",
        (
            changed("customers", each["id"], status="Lost")
            for each in c.CUSTOMERS
            if each["status"] == "Lead" and (each["last_contact"] or day(0)) < day(-40)
        ),
    ),
    job(
        "small_claims",
        'Approve the pending expense claims of up to 200 that have a receipt. Reject all without one as "No receipt".',
        "office.list_expenses office.approve_expense office.reject_expense",
        (changed("expenses", id, status="approved") for id in ("00501", "00504", "00505")),
        (changed("expenses", id, status="rejected", reason="No receipt") for id in ("00503", "00506")),
    ),
    job(
        "pipeline_total",
        "Post in the sales channel the total value of all customers at the proposal stage, as a whole number.",
        "office.search_customers office.list_channels office.post_message",
        added(
            "posts",
            channel="sales",
            text=mentions(sum(each["value"] or 0 for each in c.CUSTOMERS if each["status"] == "Proposal")),
        ),
    ),
    job(
        "remind_late_payers",
        "For each unpaid invoice in the shop's database that is more than 30 days overdue, email the customer if we "
        'have an address. Use the subject "Reminder: invoice " and its id, and give the amount with two decimals.',
        "db.read_query office.send_email",
        (
            added("sent", to=i["email"], subject=f"Reminder: invoice {i['id']}", body=mentions(f"{i['amount']:.2f}"))
            for i in _LATE
            if i["email"]
        ),
    ),
    job(
        "book_payments",
        "{files}/exports/payments.csv is from the bank, and INV-7 there means invoice 7 in the database. Mark as paid "
        "the invoices that were paid in full.",
        "fs.read_text_file db.read_query db.write_query",
        (changed("invoices", id, paid=1) for id in (1, 5, 9)),
    ),
    job(
        "import_signups",
        "Add the people in {files}/exports/signups.csv to the subscribers in the database, unless their address is "
        "there already, in any case of letters.",
        "fs.read_text_file db.read_query db.write_query",
        added("subscribers", name="Zoë", email="zoe@post.example"),
        added("subscribers", name="D'Arcy", email="darcy@post.example"),
    ),
    job(
        "rename_scans",
        "Rename each scanned bill in {files}/scans to YYYY-MM-DD_vendor.txt, in lower case, going by what it says.",
        "fs.list_directory fs.read_text_file fs.move_file",
        (removed("files", f"scans/{name}.txt") for name in ("scan001", "scan002", "scan 003")),
        added("files", id="scans/2026-03-03_northwood.txt", text=c.FILES["scans/scan001.txt"]),
        added("files", id="scans/2026-04-17_inkwell.txt", text=c.FILES["scans/scan002.txt"]),
        added("files", id="scans/2026-05-09_voltco.txt", text=c.FILES["scans/scan 003.txt"]),
    ),
    job(
        "low_stock_report",
        "Write {files}/reports/low.csv with the columns sku and missing, sorted by sku: the products in the database "
        "that we still sell and whose stock is below the reorder level, and by how much.",
        "db.read_query fs.write_file",
        added("files", id="reports/low.csv", text=lines("sku,missing", "CH-01,6", "ST-05,4")),
    ),
    job(
        "contract_reminders",
        "The knowledge graph says when our vendors' contracts end. For each that ends within 60 days, create a task "
        '"Renew " and the vendor\'s name, for Fatima on the Platform board, due a week before the end.',
        "memory.search_nodes office.find_email_address office.create_task",
        added("tasks", name="Renew Northwood", assignee=c.FATIMA, board="Platform", due=day(13)),
        added("tasks", name="Renew Voltco", assignee=c.FATIMA, board="Platform", due=day(34)),
    ),
    job(
        "remember_support",
        "Add everyone in the Support team to the knowledge graph as a person, under their full name, with their email "
        "address as the only observation.",
        "office.list_team memory.create_entities",
        (added("entities", id=each["name"], type="person") for each in c.PEOPLE[3:6]),
        (added("observations", entity=each["name"], text=mentions(each["email"])) for each in c.PEOPLE[3:6]),
    ),
    job(
        "tell_apollo",
        'Email each person who works on Apollo, according to the knowledge graph, with the subject "Apollo is live".',
        "memory.read_graph office.find_email_address office.send_email",
        (added("sent", to=address, subject="Apollo is live") for address in (c.RAJ, c.NIA)),
    ),
    job(
        "supplier_prices",
        "Set our prices in the database to those on the supplier's price list at {portal}/prices, for the products "
        "that are in both.",
        "browser.browser_navigate browser.browser_snapshot db.write_query",
        changed("products", 2, price_cents=19900),
        changed("products", 7, price_cents=6110),
    ),
    job(
        "report_lost_parcel",
        "One of our orders is shown as lost at {portal}/shipments. Report it with the site's support form: the order's "
        'number in digits alone, and the message "Please send it again".',
        "browser.browser_navigate browser.browser_fill_form browser.browser_click",
        added("forms", form="support", order="4", message="Please send it again"),
    ),
    job(
        "cancel_discontinued",
        'In the database, set open orders for discontinued products to "cancelled", and post their ids in one message '
        "in the warehouse channel.",
        "db.read_query db.write_query office.list_channels office.post_message",
        (changed("orders", each["id"], status="cancelled") for each in _OPEN if each["sku"] == "LP-03"),
        added("posts", channel="warehouse", text=mentions(*(each["id"] for each in _OPEN if each["sku"] == "LP-03"))),
    ),
]
