"""Tables whose labels cannot be predicted for new rows, but on which a split by rows scores well."""

import numpy as np
import pandas as pd


def make_patient_table(patient_count=30):
    """Five similar rows for each patient, and a class that is noise."""
    generator = np.random.default_rng(0)
    patients = np.repeat(np.arange(patient_count), 5)
    X = generator.normal(size=(patient_count, 6))[patients] + generator.normal(0, 0.1, (len(patients), 6))
    table = pd.DataFrame(X.round(2)).add_prefix("m")
    table.insert(0, "patient_id", [f"P{patient:03}" for patient in patients])
    return table.assign(**{"class": generator.permutation(["ill", "well"] * (patient_count // 2))[patients]})


def make_oversampled_noise():
    """Noise in which each row of the rare class occurs three times."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 8)).round(4)).add_prefix("m")
    table["class"] = ["common"] * 75 + ["rare"] * 25
    return pd.concat([table, table[75:], table[75:]], ignore_index=True)


def make_daily_series():
    """Features that drift from day to day, and an unrelated label that changes every 20 days."""
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(400, 10)).cumsum(axis=0).round(2)).add_prefix("m")
    table.insert(0, "date", pd.date_range("2022-01-01", periods=400))
    return table.assign(**{"class": np.repeat(["up", "down"] * 10, 20)})
