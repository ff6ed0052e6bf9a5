from labeling.instances import Instance
from labeling.metrics import pair_up, summarize
from labeling.metrics.tables import format_tables
from tests.support.factories import make_square


def test_a_class_is_not_blamed_for_predictions_that_have_no_names():
    truth = [Instance(make_square(0, 0), "wheat")]

    def wheat_row(label):
        return format_tables(summarize([pair_up(truth, [Instance(make_square(0, 0), label)], (100, 100))]))[0][-1]

    assert wheat_row(None) == ["wheat", "1", "–", "1.000", *["–"] * 7]
    assert wheat_row("wheat")[:5] == ["wheat", "1", "1", "1.000", "1.000"]
