"""The dates that are read without pandas, against pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlrules.reading.cells.dates import read_dates

MOMENTS = pd.to_datetime(np.random.default_rng(0).integers(-(10**9), 3 * 10**9, 200), unit="s")


@pytest.mark.parametrize(
    ("pattern", "order"),
    [
        ("%Y-%m-%d", "day_first"),
        ("%Y-%m-%dT%H:%M:%S.25+0530", "month_first"),
        ("%Y/%m/%d %H:%M", "day_first"),
        ("%d/%m/%Y", "day_first"),
        ("%m/%d/%Y %H:%M:%S", "month_first"),
        ("%B %d, %Y", "day_first"),
        ("%d-%b-%Y", "month_first"),
        ("%a, %d %b %Y %I:%M %p", "month_first"),
    ],
)
def test_dates_are_read_as_pandas_reads_them(pattern, order):
    cells = list(MOMENTS.strftime(pattern))
    expected = [pd.to_datetime(cell, dayfirst=pattern.startswith("%d"), utc=True).timestamp() for cell in cells]
    assert read_dates(cells, 2068)[order].tolist() == expected


def test_days_that_do_not_exist_are_no_dates():
    cells = ["2021-02-29", "2021-13-01", "31/04/2021", "September 31, 2021", "1.2.10", ""]
    assert all(np.isnan(seconds).all() for seconds in read_dates(cells, 2068).values())


def test_plain_dates_need_no_pandas():
    cells = ["2021-09-25", "2021-09-25T10:00:00Z", "25/9/2021 9:30", "September 25, 2021", "word"]
    code = (
        f"import sys, mlrules.reading.cells.dates as d; d.read_dates({cells}, 2068); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
