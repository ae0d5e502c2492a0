"""A reduce-side join of orders.tsv with customers.tsv: each order with its customer's name and city."""

import mapfold as mf


class ByCustomer(mf.Mapper):
    def setup(self):
        self.reads_customers = self.split.name == "customers.tsv"

    def map(self, offset, line):
        if self.reads_customers:
            customer, name, city, _ = line.split("\t")
            yield customer, ("customer", name, city)
        else:
            order, customer, _, _, cents = line.split("\t")
            yield customer, ("order", order, cents)


def join(customer, rows):
    details, orders = None, []
    for table, first, second in rows:
        if table == "customer":
            details = first, second
        else:
            orders.append((first, second))
    if details:
        for order in orders:
            yield customer, details + order


job = mf.Job(ByCustomer(), join)
