import csv
from collections import Counter
from decimal import Decimal

with open("shop/customers.csv", encoding="utf-8", newline="") as file:
    names = {row["id"]: row["name"] for row in csv.DictReader(file)}
totals = Counter()
with open("shop/orders.csv", encoding="utf-8", newline="") as file:
    for row in csv.DictReader(file):
        totals[row["customer_id"]] += Decimal(row["amount"])
everything = sum(totals.values())
print("| Customer | Total | Share |\n|---|---|---|")
for customer, total in totals.most_common(10):
    print(f"| {names[customer]} | {total:.2f} | {total / everything:.2%} |")
