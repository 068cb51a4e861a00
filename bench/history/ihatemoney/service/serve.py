"""Seeds ihatemoney and serves it on loopback, without its two look-ups that no setting turns off."""

import os
from datetime import date
from importlib import import_module

# The packages are imported by name because the type checker runs where they are not installed.
vars(import_module("email_validator"))["CHECK_DELIVERABILITY"] = False
converter = import_module("ihatemoney.currency_convertor").CurrencyConverter
converter.get_rates = lambda _: {"XXX": 1.0, "USD": 1.0, "EUR": 0.9}

app = import_module("ihatemoney.run").create_app()
models = import_module("ihatemoney.models")
hash_password = import_module("ihatemoney.utils").generate_password_hash


def seed(name: str, people: list[str], bills: dict[str, float]) -> None:
    """Writes through the models, which no case edits, so that both sides start with the same data."""
    project = models.Project(
        id=name,
        name=name.title(),
        password=hash_password(f"{name}-code"),
        contact_email=f"{name}@example.com",
        default_currency="XXX",
    )
    members = [models.Person(name=person, project=project, weight=1) for person in people]
    models.db.session.add_all([project, *members])
    models.db.session.commit()

    for index, (what, amount) in enumerate(bills.items()):
        bill = models.Bill(
            what=what,
            amount=amount,
            date=date(2024, 3, 9 + index),
            payer_id=members[index].id,
            owers=members,
            original_currency="XXX",
            project_default_currency="XXX",
        )
        models.db.session.add(bill)
        models.db.session.commit()


with app.app_context():
    seed("trip", ["Ada", "Ben", "Cleo"], {"Train": 90, "Dinner": 45.5, "Museum": 24})
    seed("flat", ["Dev", "Eva"], {"Rent": 800, "Soap": 3.2})

app.run(host="127.0.0.1", port=int(os.environ["PORT"]))
