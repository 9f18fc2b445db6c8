"""A made-up office suite of 30 tools: `python office.py FILE`, where the JSON file holds its data.

It is untidy on purpose, as public servers are: it has no output schemas, it answers in prose when it finds nothing or
refuses, it caps its pages, and some of its descriptions are wrong.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

Record = dict[str, Any]

EMAILS_A_PAGE = 5
TASKS_A_PAGE = 10
CUSTOMERS_A_PAGE = 8
TASK_STATES = ("Backlog", "In Progress", "In Review", "Done")

server = MCPServer(
    "office", instructions="Calendar, mail, people, tasks, customers, expenses and chat.", log_level=None
)
reads = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
writes = server.tool(structured_output=False)
_one_at_a_time = Lock()


def _read(table: str) -> list[Record]:
    with _one_at_a_time:
        rows: list[Record] = json.loads(Path(sys.argv[1]).read_bytes())[table]
    return rows


@contextmanager
def _changing(table: str) -> Iterator[list[Record]]:
    with _one_at_a_time:
        data = json.loads(Path(sys.argv[1]).read_bytes())
        yield data[table]
        Path(sys.argv[1]).write_text(json.dumps(data), encoding="utf-8")


def _find(table: str, id: str) -> Record | None:
    return next((row for row in _read(table) if row["id"] == id), None)


def _add(table: str, **fields: Any) -> str:
    with _changing(table) as rows:
        rows.append({"id": f"{max((int(row['id']) for row in rows), default=0) + 1:05}", **fields})
        return str(rows[-1]["id"])


def _update(table: str, id: str, field: str, value: Any) -> str:
    with _changing(table) as rows:
        row = next((row for row in rows if row["id"] == id), None)
        if row is None:
            return "Record not found."
        if field == "id" or field not in row:
            return f"Field not valid. Choose from: {', '.join(list(row)[1:])}."
        row[field] = value
    return "Updated successfully."


def _delete(table: str, id: str) -> str:
    with _changing(table) as rows:
        before = len(rows)
        rows[:] = [row for row in rows if row["id"] != id]
        return "Deleted successfully." if len(rows) < before else "Record not found."


def _where(table: str, **wanted: str) -> list[Record]:
    given = {field: value.lower() for field, value in wanted.items() if value}
    return [row for row in _read(table) if all(value == str(row[field]).lower() for field, value in given.items())]


def _mentions(row: Record, query: str, *fields: str) -> bool:
    return all(word in " ".join(row[field] for field in fields).lower() for word in query.lower().split())


def _shown_event(event: Record) -> Record:
    return {"event_id": event["id"], **{field: value for field, value in event.items() if field != "id"}}


@reads
def list_events(date: str) -> str:
    """Returns the list of calendar events on a day, given as YYYY-MM-DD."""
    events = [_shown_event(event) for event in _read("events") if event["start"].startswith(date)]
    return json.dumps(events) if events else "No events found."


@reads
def search_events(query: str = "", time_min: str = "", time_max: str = "") -> str:
    """Returns the list of calendar events whose title or participant matches. Times are YYYY-MM-DD HH:MM:SS."""
    events = [
        _shown_event(event)
        for event in _read("events")
        if _mentions(event, query, "title", "participant") and time_min <= event["start"] <= (time_max or "9")
    ]
    return json.dumps(events) if events else "No events found."


@writes
def create_event(title: str, participant: str, start: str, duration: int) -> str:
    """Creates a calendar event with one participant (an email address) and returns it. The start is
    YYYY-MM-DD HH:MM:SS, and the duration is in minutes."""
    return _add("events", title=title, participant=participant, start=start, duration=str(duration))


@writes
def update_event(event_id: str, field: str, new_value: str) -> str:
    """Changes one field of a calendar event: title, participant, start or duration."""
    return _update("events", event_id, field, new_value)


@writes
def delete_event(event_id: str) -> str:
    """Deletes a calendar event."""
    return _delete("events", event_id)


@reads
def search_emails(query: str = "", folder: str = "inbox", page: int = 1) -> str:
    """Returns all emails whose sender or subject matches, newest first."""
    found = [email for email in _where("emails", folder=folder) if _mentions(email, query, "sender", "subject")]
    found.sort(key=lambda email: email["received"], reverse=True)
    shown = found[(page - 1) * EMAILS_A_PAGE : page * EMAILS_A_PAGE]
    if not shown:
        return "No emails matched your search."
    messages = [{field: email[field] for field in ("id", "sender", "subject", "received", "unread")} for email in shown]
    return json.dumps({"messages": messages} | ({"next_page": page + 1} if len(found) > page * EMAILS_A_PAGE else {}))


@reads
def get_email(email_id: str) -> str:
    """Returns an email with its sender, subject and body."""
    email = _find("emails", email_id)
    return "From: {sender}\nSubject: {subject}\n\n{body}".format(**email) if email else "Email not found."


@writes
def send_email(recipient: str, subject: str, body: str) -> str:
    """Sends an email to one address."""
    _add("sent", to=recipient, subject=subject, body=body, about="")
    return "Email sent successfully."


@writes
def reply_email(email_id: str, body: str) -> str:
    """Replies to the sender of an email."""
    if not (email := _find("emails", email_id)):
        return "Email not found."
    _add("sent", to=email["sender"], subject=f"Re: {email['subject']}", body=body, about=email_id)
    return "Email replied successfully."


@writes
def forward_email(email_id: str, recipient: str) -> str:
    """Forwards an email to one address."""
    if not (email := _find("emails", email_id)):
        return "Email not found."
    _add("sent", to=recipient, subject=f"Fwd: {email['subject']}", body=email["body"], about=email_id)
    return "Email forwarded successfully."


@writes
def move_email(email_id: str, folder: str) -> str:
    """Moves an email to a folder: inbox, archive or trash."""
    return _update("emails", email_id, "folder", folder)


@reads
def find_email_address(name: str) -> str:
    """Returns the email address of a colleague, given their name."""
    found = [person["email"] for person in _read("people") if name.lower() in person["name"].lower()]
    return json.dumps(found) if found else "Nobody of that name was found."


@reads
def list_team(team: str = "") -> str:
    """Returns a list of the people in a team (Sales, Support, Engineering or Finance), or of all staff."""
    rows = ["| {name} | {email} | {team} | {role} |".format(**person) for person in _where("people", team=team)]
    return "\n".join(["| Name | Email | Team | Role |", "|---|---|---|---|", *rows]) if rows else "No such team."


@reads
def get_leave(email: str) -> str:
    """Returns the days on which a colleague is on holiday or away, as a list of dates."""
    spans = [{"from": leave["first"], "to": leave["last"]} for leave in _where("leave", email=email)]
    return json.dumps({"email": email, "leave": spans}) if spans else "No leave is booked."


@reads
def search_tasks(assignee: str = "", status: str = "", board: str = "", offset: int = 0) -> str:
    """Returns up to 100 project tasks. The assignee is an email address. A status is Backlog, In Progress, In Review
    or Done."""
    tasks = _where("tasks", assignee=assignee, status=status, board=board)
    shown = tasks[offset : offset + TASKS_A_PAGE]
    return json.dumps({"total": len(tasks), "items": shown}) if shown else "No tasks found."


@reads
def get_task(task_id: str) -> str:
    """Returns a project task with its comments."""
    task = _find("tasks", task_id)
    comments = [comment["text"] for comment in _where("comments", task=task_id)]
    return json.dumps([{**task, "comments": comments}]) if task else "Task not found."


@writes
def create_task(name: str, assignee: str, board: str, due: str) -> str:
    """Creates a project task in the backlog, and returns its id. The due date is YYYY-MM-DD."""
    return f"Created task {_add('tasks', name=name, assignee=assignee, board=board, status='Backlog', due=due)}."


@writes
def update_task(task_id: str, field: str, new_value: str) -> str:
    """Changes one field of a project task: name, assignee, board, status or due."""
    if field == "status" and new_value not in TASK_STATES:
        return f"Status not valid. Choose from: {', '.join(TASK_STATES)}."
    return _update("tasks", task_id, field, new_value)


@writes
def delete_task(task_id: str) -> str:
    """Deletes a project task."""
    return _delete("tasks", task_id)


@writes
def add_comment(task_id: str, text: str) -> str:
    """Adds a comment to a project task."""
    return f"Comment {_add('comments', task=task_id, text=text)} added." if _find("tasks", task_id) else "Not found."


@reads
def search_customers(name: str = "", status: str = "", owner: str = "", page: int = 1) -> str:
    """Searches the CRM, and returns the matching customers as JSON. A status is Lead, Proposal, Won or Lost. The owner
    is an email address."""
    found = [each for each in _where("customers", status=status, owner=owner) if _mentions(each, name, "name")]
    shown = found[(page - 1) * CUSTOMERS_A_PAGE : page * CUSTOMERS_A_PAGE]
    return repr(shown) if shown else "No customers match."


@reads
def get_customer(customer_id: str) -> str:
    """Returns one customer of the CRM."""
    customer = _find("customers", customer_id)
    return repr(customer) if customer else "Customer not found."


@writes
def add_customer(name: str, email: str, owner: str, status: str = "Lead") -> str:
    """Adds a customer to the CRM, and returns the new record."""
    return _add("customers", name=name, email=email, owner=owner, status=status, last_contact=None, value=None)


@writes
def update_customer(customer_id: str, field: str, new_value: str) -> str:
    """Changes one field of a customer in the CRM."""
    return _update("customers", customer_id, field, new_value)


@writes
def delete_customer(customer_id: str) -> str:
    """Deletes a customer from the CRM."""
    return _delete("customers", customer_id)


@reads
def list_expenses(status: str = "pending") -> str:
    """Returns a list of expense claims, each with its amount as a number. A status is pending, approved or rejected."""
    claims = [{**claim, "amount": f"{claim['amount']:,.2f}"} for claim in _where("expenses", status=status)]
    return "\n".join(map(json.dumps, claims)) or "There are no such claims."


@writes
def approve_expense(expense_id: str) -> str:
    """Approves an expense claim for payment."""
    return _update("expenses", expense_id, "status", "approved")


@writes
def reject_expense(expense_id: str, reason: str) -> str:
    """Rejects an expense claim."""
    _update("expenses", expense_id, "reason", reason)
    return _update("expenses", expense_id, "status", "rejected")


@reads
def list_channels() -> str:
    """Returns the list of chat channels."""
    return "\n".join("#{name} (id {id})".format(**channel) for channel in _read("channels"))


@writes
def post_message(channel: str, text: str) -> str:
    """Posts a message to a chat channel, given by its id."""
    if not (found := _find("channels", channel)):
        return "channel_not_found"
    _add("posts", channel=found["name"], text=text)
    return "ok"


if __name__ == "__main__":
    server.run()
