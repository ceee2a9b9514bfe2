from .. import Case

CASES = [Case("_sample_unique_zipfian", [], {"range_max": 9, "shape": (2, 4)})]
