"""Three offers for a helpdesk, and the table that a capable model writes for them."""

QUESTION = "Alder, Birch or Cedar? We have 140 agents, and data must stay in the EEA."
OPTIONS = ("Alder", "Birch", "Cedar")
OFFERS = {
    "alder.txt": "EUR 38 per agent per month.\nOnboarding costs EUR 9,500.\nData is hosted in Frankfurt only.",
    "birch.txt": "EUR 27 per agent per month.\nWe may copy data to any country.",
    "cedar.txt": "EUR 45 per agent per month.\nAll data stays within the EEA.",
}
FILES = [(name, text.encode(), "text/plain") for name, text in OFFERS.items()]
COST = {"name": "A year", "kind": "figure", "unit": "EUR", "better": "lower"}
EEA = {"name": "In the EEA", "kind": "must"}


def table(seats=140, **changes):
    """A keyword such as `alder_cost` or `birch_eea` replaces that cell's contents."""
    cells = {
        "alder_cost": {"formula": f"9500+{seats}*38*12", "quote": "EUR 38 per agent"},
        "birch_cost": {"formula": f"{seats}*27*12"},
        "cedar_cost": {"formula": f"{seats}*45*12"},
        "alder_eea": {"value": "yes", "quote": "hosted in Frankfurt only"},
        "birch_eea": {"value": "no", "quote": "copy data to any country"},
        "cedar_eea": {"value": "yes", "quote": "stays within the EEA"},
    } | changes
    names = {"cost": COST["name"], "eea": EEA["name"]}
    listed = [{"option": key[:5].title(), "criterion": names[key[6:]], **cell} for key, cell in cells.items()]
    return {"criteria": [COST, EEA], "cells": listed}


def with_the_latest_seats(call):
    return table(150 if "150 seats" in call.prompt else 140)
