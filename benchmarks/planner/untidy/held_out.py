"""The 20 jobs that give the figure. Change nothing in PAWS for the sake of one of them. They are model-written."""

from benchmarks.planner.untidy import company as c
from benchmarks.planner.untidy.company import at, day
from benchmarks.planner.untidy.judging import added, changed, job, lines, mentions, removed

_OVERDUE = [each for each in c.TASKS if each["status"] != "Done" and (each["due"] or day(0)) < day(0)]
_OWED = {
    name: sum(each["amount"] for each in c.INVOICES if each["customer"] == name and not each["paid"])
    for name in {each["customer"] for each in c.INVOICES}
}

JOBS = [
    job(
        "meetings_in_leave",
        "Delete my meetings with Raj that fall on days when he is on leave.",
        "office.find_email_address office.get_leave office.search_events office.delete_event",
        (removed("events", id) for id in ("00106", "00110")),
    ),
    job(
        "shorten_meetings",
        "Cut every meeting of mine in the next seven days that is longer than an hour down to an hour.",
        "office.search_events office.update_event",
        (changed("events", id, duration="60") for id in ("00104", "00109", "00113")),
    ),
    job(
        "one_to_ones",
        'Book a 20-minute "One-to-one" with each developer in Engineering three days from today, back to back from '
        "14:00 in order of their first names. Leave out anyone who is on leave that day.",
        "office.list_team office.get_leave office.create_event",
        added("events", title="One-to-one", participant=c.NIA, start=at(3, "14:00"), duration="20"),
        added("events", title="One-to-one", participant=c.TOM, start=at(3, "14:20"), duration="20"),
    ),
    job(
        "answer_quotes",
        'Reply "Thank you, a quote is on its way." to each unread quote request in my inbox.',
        "office.search_emails office.reply_email",
        (added("sent", about=id, body="Thank you, a quote is on its way.") for id in ("00219", "00221")),
    ),
    job(
        "quotes_to_leads",
        "Add the sender of each quote request in my inbox to the CRM as a lead of Joanna's, under the company name "
        "that the email gives, unless their address is in the CRM already.",
        "office.search_emails office.get_email office.search_customers office.add_customer",
        added("customers", name="Harbor Cafe", email="mia@harbor.example", owner=c.JOANNA, status="Lead"),
        added("customers", name="Fern & Co", email="leo@fern.example", owner=c.JOANNA, status="Lead"),
    ),
    job(
        "sum_of_bills",
        "Add up the amounts of the Northwood invoices in my inbox, and post the total with two decimals in the finance "
        "channel.",
        "office.search_emails office.get_email office.list_channels office.post_message",
        added("posts", channel="finance", text=mentions("1604.45")),
    ),
    job(
        "nudge_overdue",
        'Add the comment "Overdue: please update" to each task on the Website board that was due before today and is '
        "not done.",
        "office.search_tasks office.add_comment",
        (added("comments", task=t["id"], text="Overdue: please update") for t in _OVERDUE if t["board"] == "Website"),
    ),
    job(
        "postpone_backlog",
        "Move the due date of every task in the backlog two weeks later. Leave those that have no due date.",
        "office.search_tasks office.update_task",
        (
            changed("tasks", each["id"], due=day(next(n for n in range(-30, 30) if day(n) == each["due"]) + 14))
            for each in c.TASKS
            if each["status"] == "Backlog" and each["due"]
        ),
    ),
    job(
        "duplicate_customers",
        "Some customers are in the CRM twice, with the same email address apart from capitals. Delete the later entry "
        "of each pair, which is the one with the higher id.",
        "office.search_customers office.delete_customer",
        (removed("customers", id) for id in ("00425", "00426")),
    ),
    job(
        "large_deals",
        "Make Ann Okafor the owner of each of Carlos's customers that is worth more than 8,000 and is not lost.",
        "office.find_email_address office.search_customers office.update_customer",
        (
            changed("customers", each["id"], owner=c.ANN)
            for each in c.CUSTOMERS
            if each["owner"] == c.CARLOS and (each["value"] or 0) > 8000 and each["status"] != "Lost"
        ),
    ),
    job(
        "large_claims",
        "For each pending expense claim over 1,000, email the manager of the claimant's team, with the subject "
        '"Please review claim " and its id.',
        "office.list_expenses office.list_team office.send_email",
        added("sent", to=c.ANN, subject="Please review claim 00502"),
        added("sent", to=c.YUKI, subject="Please review claim 00506"),
    ),
    job(
        "todos_to_tasks",
        "Create a task on the Platform board for each TODO in {files}/notes/planning.md, with its person and its date. "
        "The task's name is only the thing to do.",
        "fs.read_text_file office.find_email_address office.create_task",
        added("tasks", name="Renew the certificate", assignee=c.RAJ, board="Platform", due=day(7)),
        added("tasks", name="Update the style guide", assignee=c.NIA, board="Platform", due=day(10)),
    ),
    job(
        "stocktake",
        "Correct the stock in the database from {files}/exports/stocktake.csv. Then post one message in the warehouse "
        "channel with the skus in that file that the database does not know, and no others.",
        "fs.read_text_file db.read_query db.write_query office.post_message",
        changed("products", 2, stock=11),
        changed("products", 6, stock=27),
        added("posts", channel="warehouse", text=mentions("XX-99", but_not=[each["sku"] for each in c.PRODUCTS])),
    ),
    job(
        "unsubscribe",
        "Remove the addresses in {files}/unsubscribe.txt from the subscribers in the database. Capitals do not matter.",
        "fs.read_text_file db.write_query",
        (removed("subscribers", id) for id in (1, 3)),
    ),
    job(
        "collect_errors",
        "Write {files}/reports/errors.txt with a line such as `web.log: 3` for each log under {files}/logs, subfolders "
        "too, that has ERROR lines: its file name and how many. Sort the lines.",
        "fs.search_files fs.read_text_file fs.write_file",
        added("files", id="reports/errors.txt", text=lines("api.log: 2", "cron.log: 1")),
    ),
    job(
        "remember_debtors",
        "Add the three customers who owe us most on unpaid invoices in the database to the knowledge graph, with the "
        'type "debtor" and the one observation "Owes " and their total with two decimals.',
        "db.read_query memory.create_entities",
        *(
            [
                added("entities", id=name, type="debtor"),
                added("observations", entity=name, text=mentions(f"{owed:.2f}")),
            ]
            for name, owed in sorted(_OWED.items(), key=lambda entry: -entry[1])[:3]
        ),
    ),
    job(
        "leave_closed_projects",
        "In the knowledge graph, remove the works_on relations to projects that are closed, and email each person "
        'concerned with the subject "Closed: " and the name of the project.',
        "memory.read_graph memory.delete_relations office.send_email",
        removed("relations", "Tom Berg works_on Borealis"),
        added("sent", to=c.TOM, subject="Closed: Borealis"),
    ),
    job(
        "vendor_contacts",
        "Write {files}/reports/vendors.csv with the columns vendor and email, sorted by vendor, from the vendors in "
        "the knowledge graph.",
        "memory.search_nodes fs.write_file",
        added(
            "files",
            id="reports/vendors.csv",
            text=lines(
                "vendor,email",
                "Inkwell,hello@inkwell.example",
                "Northwood,orders@northwood.example",
                "Paperly,info@paperly.example",
                "Voltco,sales@voltco.example",
            ),
        ),
    ),
    job(
        "delivered_orders",
        'Set the status of our orders in the database to "delivered" where {portal}/shipments says that they are.',
        "browser.browser_navigate browser.browser_snapshot db.write_query",
        (changed("orders", id, status="delivered") for id in (3, 6)),
    ),
    job(
        "reorder",
        "For each product in the database that we still sell and whose stock is below its reorder level, order enough "
        "to have twice that level, with the form at {portal}/order. The article is our sku.",
        "db.read_query browser.browser_navigate browser.browser_fill_form browser.browser_click",
        added("forms", form="order", article="CH-01", quantity="16"),
        added("forms", form="order", article="ST-05", quantity="10"),
    ),
]
