"""No split separates rows that share an id, are duplicates or are adjacent in time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedKFold

from fosmo.data import DataError, Dataset, ReadOptions, load_builtin, read_table, write_csv
from fosmo.data.groups import resolve_groups
from fosmo.data.sampling import split_rows
from fosmo.data.splits import count_max_folds, make_stratified_splits
from tests.leaky_tables import make_daily_series, make_oversampled_noise, make_patient_table


def read_frame(table, **options):
    return read_table(write_csv(table), "table.csv", ReadOptions(label="class", **options)).dataset


def list_splits(dataset):
    y = dataset.labels.to_numpy()
    return [split_rows(y, 0.3, 0, None, dataset.groups), *make_stratified_splits(y, 5, 0, dataset.groups)]


def assert_never_separated(dataset, keys):
    for train, test in list_splits(dataset):
        assert len(test) and not set(keys.iloc[train]) & set(keys.iloc[test])


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 14)), min_size=4, max_size=60),
    st.booleans(),
    st.integers(0, 9),
)
def test_splits_keep_groups_whole_and_every_class_in_training(rows, is_temporal, seed):
    y, codes = np.array(rows).T
    groups = codes.astype("datetime64[D]") if is_temporal else codes
    assume(count_max_folds(y, groups) > 1)
    folds = make_stratified_splits(y, 5, seed, groups)
    assert len(folds) == min(5, count_max_folds(y, groups)) and all(len(test) for _, test in folds)
    assert np.bincount(np.concatenate([test for _, test in folds])).max() == 1
    for train, test in [*folds, split_rows(y, 0.3, seed, None, groups)]:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert not set(codes[train]) & set(codes[test])
        assert set(y[train]) == set(y)


@pytest.mark.parametrize("column", ["patient_id", "patient", "Subject", "code"])
def test_rows_that_share_a_repeated_id_stay_on_one_side(column):
    table = make_patient_table(120).rename(columns={"patient_id": column})
    dataset = read_frame(table.sample(frac=1, random_state=0).sort_index())
    assert dataset.split_name == "groups" and column in dataset.notes[-1]
    assert_never_separated(dataset, table[column])
    assert len(list_splits(dataset)[0][1]) == pytest.approx(0.3 * len(table), abs=10)


def test_any_column_can_be_given_the_role_group():
    table = make_patient_table().rename(columns={"patient_id": "batch"})
    assert read_frame(table).split_name == "rows"
    dataset = read_frame(table, roles={"batch": "group"})
    assert "batch" not in dataset.features and "batch" in dataset.origin
    assert_never_separated(dataset, table.batch)


def test_crossed_ids_group_by_the_one_that_predicts_the_label():
    table = make_patient_table().assign(device_id=np.arange(150) % 13 + 100)
    assert_never_separated(read_frame(table), table.patient_id)


def test_too_few_groups_raise_an_error_with_the_cause():
    table = make_patient_table()
    dataset = read_frame(table.assign(site=table["class"]), roles={"site": "group"})
    with pytest.raises(DataError, match="only 2 groups"):
        split_rows(dataset.labels.to_numpy(), 0.3, 0, None, dataset.groups)
    with pytest.raises(DataError, match="at least two groups"):
        make_stratified_splits(dataset.labels, 5, 0, dataset.groups)


def test_copied_rows_stay_on_one_side():
    table = make_oversampled_noise()
    dataset = read_frame(table)
    assert dataset.split_name == "copies"
    assert_never_separated(dataset, table.m0)


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        csr_array,
        lambda X: csr_array(np.hstack([X, np.zeros((len(X), 3000))])),
        lambda X: [str(row) for row in X.tolist()],
        lambda X: [dict(enumerate(row)) for row in X.tolist()],
    ],
    ids=["array", "sparse", "wide sparse", "texts", "dicts"],
)
def test_copies_are_found_in_every_kind_of_X(convert):
    table = make_oversampled_noise()
    groups = resolve_groups(convert(table.drop(columns="class").to_numpy()), table["class"])
    assert np.array_equal(pd.factorize(groups)[0], pd.factorize(table.m0)[0])


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize(
    ("row_count", "column_count", "level_count"), [(90, 3, 3), (800, 4, 5), (150, 1, 40)]
)
def test_equal_rows_that_coarse_columns_explain_are_not_copies(row_count, column_count, level_count, one_hot):
    codes = np.random.default_rng(0).integers(0, level_count, (row_count, column_count))
    table = pd.DataFrame(codes).astype(str)
    assert table.duplicated().mean() > 0.3
    groups = resolve_groups(pd.get_dummies(table) if one_hot else table, codes.sum(axis=1) % 2)
    assert len(set(groups)) == row_count


def test_correlated_coarse_columns_explain_equal_rows_but_not_oversampling():
    cancer = load_builtin("cancer")
    assert len(set(resolve_groups(cancer.features, cancer.labels))) == len(cancer.labels)
    rare = np.flatnonzero(cancer.labels == cancer.labels.value_counts().idxmin())
    oversampled = cancer.take(np.concatenate([np.arange(683), rare]))
    groups = resolve_groups(oversampled.features, oversampled.labels)
    assert np.array_equal(groups[683:], groups[rare])


def test_built_in_sets_keep_their_splits():
    glass = load_builtin("glass")
    assert glass.table().duplicated().any()
    expected = StratifiedKFold(5, shuffle=True, random_state=0).split(glass.features, glass.labels)
    for (_, test), (_, expected_test) in zip(list_splits(glass)[1:], expected, strict=True):
        assert np.array_equal(test, expected_test)
    assert len(set(Dataset(glass.features, glass.labels).groups)) == 213


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y%m%d"])
def test_series_with_autocorrelated_labels_is_split_into_periods(date_format):
    table = make_daily_series().sample(frac=1, random_state=0).reset_index(drop=True)
    dataset = read_frame(table.assign(date=table.date.dt.strftime(date_format)))
    assert [grouping.name for grouping in dataset.groupings] == ["periods", "rows"]
    (train, test), *folds = list_splits(dataset)
    assert table.date[train].max() < table.date[test].min()
    for _, fold in folds:
        assert np.ptp(table.date[fold]).days == len(fold) - 1


def test_dates_independent_of_the_label_are_not_the_default_split():
    table = make_daily_series()
    table["class"] = np.random.default_rng(0).permutation(table["class"])
    table["date"] = np.repeat(table.date[::20].to_numpy(), 20)  # Within a date, the file is sorted by label.
    dataset = read_frame(table.sort_values(["date", "class"]))
    assert [grouping.name for grouping in dataset.groupings] == ["rows", "periods"]


def test_classes_that_follow_each_other_in_time_are_each_cut_at_their_end():
    table = make_daily_series().assign(**{"class": np.repeat(["early", "late"], [300, 100])})
    _, test = list_splits(read_frame(table))[0]
    assert test.tolist() == [*range(210, 300), *range(370, 400)]


def test_periods_keep_ids_together_if_each_spans_a_short_time():
    table = make_daily_series().assign(visit_id=np.arange(400) // 3 + 500)
    dataset = read_frame(table)
    assert dataset.split_name == "periods"
    assert_never_separated(dataset, table.visit_id)
