"""The public `select`: forward selection of columns by significance tests, for noisy tables."""

from .._backend.base import Device
from .._backend.choice import BackendName
from .._search.job import working
from .._search.problem import limits_of
from .._search.result import Selection
from .._table.options import ColumnNames, exact_number
from .._table.placement import Client
from .findings import select_columns
from .start import start_of


def select(
    X: object,
    y: object = None,
    *,
    significance: float = 0.05,
    include: ColumnNames | None = None,
    exclude: ColumnNames | None = None,
    epsilon: float = 0,
    max_attributes: int | None = None,
    backend: BackendName = None,
    device: Device = None,
    client: Client = None,
) -> Selection:
    """Choose the columns that predict new rows, and leave out those that only fit noise.

    Each chosen column adds more to those before it than chance would. If no column beats chance,
    none is chosen. A continuous `y` is cut into quintiles. The tests allow for a `Table`'s counts,
    sample weights and groups, and for rows that are copies of each other.

    Parameters
    ----------
    X : array, data frame or Table
        The attributes, in any form that `Table` takes, or a `Table`, which holds the decision too.
    y : array, optional
        The decision of each row. Leave it out if `X` is a `Table`.
    significance : float, default 0.05
        About how often anything is chosen from a table of pure noise. It lies between 0 and 1.
    include, exclude : columns, optional
        The attributes that are always chosen, and those that never are.
    epsilon : float, default 0
        Give up at most this share of what the chosen columns explain, to have fewer of them. Those
        chosen last are dropped first.
    max_attributes : int, optional
        Stop at this many attributes, whatever the score.
    backend : {"numpy", "cupy", "torch"}, optional
        The array library to compute with; by default that of the input.
    device : str or device, optional
        Where to compute, such as ``"cuda:1"``; by default where the input is.
    client : dask.distributed.Client, optional
        A cluster to spread the work over.

    Returns
    -------
    Selection
        The chosen columns, with the gain and the p-value of each, and the related columns that they
        displaced. It is not claimed to be a reduct, so `is_reduct` is False.

    Notes
    -----
    The search keeps the rows in strata: sets that the chosen columns predict alike. The gain of a
    column measures how much it lowers the squared error of the class shares in these strata::

        gain = (fall in the error − its mean under shuffling) / error with no columns

    Each column is tested in three ways: for an effect that may differ from stratum to stratum, for
    one that is the same in all strata, and for a rising or falling trend. Each step takes the
    largest gain that is significant, with a correction for the number of tests. When no single
    column passes, pairs of columns are tried before the search ends.

    References
    ----------
    Rao, J. N. K. and Scott, A. J. (1981). The analysis of categorical data from complex sample
    surveys. Journal of the American Statistical Association 76, 221–230.

    Kish, L. (1965). Survey Sampling. Wiley.

    Examples
    --------
    >>> X, y = reducts.datasets.make_ordered(2000, 12, relevant=2, noise=0.1)
    >>> sorted(reducts.select(X, y))
    ['x0', 'x1']
    """
    check_significance(significance)
    with working("select", X, y, backend, device, client, continuous="cut") as job:
        if not job.encoder.options.decisions:
            raise ValueError("select needs a decision to predict: for none, use fsdh")
        limits = limits_of(job.encoder, include, exclude, epsilon, max_attributes)
        if not limits.allowed:
            raise ValueError("exclude leaves no columns to choose from")
        return select_columns(limits, start_of(job.stored, job.on), float(significance))


def check_significance(significance: float) -> None:
    if not 0 < exact_number(significance, "significance") < 1:
        raise ValueError(f"significance must lie between 0 and 1, not {significance!r}")
