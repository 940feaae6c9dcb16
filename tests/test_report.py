"""The report: each figure is recounted, and the page is opened in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from test_scorecard import example

import reducts
from reducts import Table, report
from reducts._cli.commands import main
from reducts._report import figures
from reducts._report.folds import fold_of_each_row
from reducts._report.held_back import Forecast, Outcomes


def page_of(found, tmp_path):
    found.save(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def bars_of(page, column):
    """The name, the widths, the figure and the rows of each bar in a column's panel."""
    panel = page.split(f"<h3>{column}</h3>")[1].split("<h3>")[0].split("</section>")[0]
    for level in panel.split('<div class="level">')[1:]:
        name, figure, rows = re.findall(r"<(?:span|b)[^>]*>(.*)</(?:span|b)>", level)
        widths = [float(it) for it in re.findall(r"width: ([\d.]+)%", level)]
        yield html.unescape(name), widths, figure, int(rows.replace(",", ""))


def loans(rows=12_000):
    """Of thirty grades, the five rarest are far riskier."""
    generator = np.random.default_rng(0)
    grade = generator.choice(30, rows, p=np.r_[[0.038] * 25, [0.01] * 5])
    amount = generator.lognormal(7, 1, rows)
    risk = np.where(grade >= 25, 0.3, 0.02) + 0.2 * (amount > 5000)
    columns = {"grade": [f"{'ABCDEF'[it // 5]}{it % 5}" for it in grade], "amount": amount}
    return pd.DataFrame(columns), np.where(generator.random(rows) < risk, "bad", "good")


@pytest.mark.parametrize("kind", ["two", "three", "number"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_scores_are_those_of_a_plain_cross_validation(kind, is_weighted):
    frame, y = example(kind, 1, rows=500)
    weights = np.random.default_rng(0).integers(1, 4, 500) if is_weighted else np.ones(500)
    table = Table(frame, y, sample_weight=weights if is_weighted else None)
    folds, said = fold_of_each_row(table._stored, 5, np.random.default_rng(0)), y.copy()
    in_order = pairs = 0
    for held in (folds == fold for fold in range(5)):
        learnt = table.take(~held)
        card = reducts.scorecard(learnt, subset=reducts.select(learnt, max_attributes=4))
        said[held] = card.predict(frame[held])
        if kind != "number":
            members, own = y[held, None] == np.array(card.classes), weights[held]
            shares = card.predict_proba(frame[held])
            aucs = metrics.roc_auc_score(members, shares, average=None, sample_weight=own)
            pairs += (own @ members) * (own @ ~members)
            in_order += aucs * (own @ members) * (own @ ~members)
    if kind == "number":
        typical = np.quantile(abs(said - y), 0.5, weights=weights, method="inverted_cdf")
        right = {
            "r2": metrics.r2_score(y, said, sample_weight=weights),
            "typical_error": float(typical),
        }
    else:
        right = {
            "accuracy": metrics.accuracy_score(y, said, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, said, sample_weight=weights),
            "auc": np.mean(in_order / pairs),
        }
    assert report(table, max_attributes=4).scores["scorecard"] == pytest.approx(right)


def test_gains_and_calibration_by_hand():
    """Of 100 rows, 20 have a chance of a half and hold 8 cases. The others hold 2."""
    chances = np.repeat([0.5, 0.1], [20, 80])
    truth = Outcomes(np.repeat([1, 0, 1, 0], [8, 12, 2, 78]), np.ones(100), ["good", "bad"])
    folds = [Forecast(truth, np.zeros(100, int), np.stack([1 - chances, chances], 1))]
    assert figures.gains(folds, 1, np.array([0.1, 0.2, 0.6, 1])) == pytest.approx(
        [0.4, 0.8, 0.9, 1]
    )
    assert np.allclose(figures.calibration(folds, 1), [(20, 0.5, 0.4), (80, 0.1, 0.025)])
    assert np.allclose(figures.calibration(folds, None), [(100, 0.82, 0.9)])


def test_a_rare_class_leads_and_its_bars_are_true(tmp_path):
    frame, y = loans()
    page, is_bad = page_of(found := report(frame, y), tmp_path), y == "bad"
    caught = int(
        re.search(r"top 10% of the rows held back hold (\d+)% of those with y = bad", page)[1]
    )
    at_risk = frame.grade.str.startswith("F") | (frame.amount > 5000)
    assert caught == pytest.approx(100 * at_risk[is_bad].mean() * 0.1 / at_risk.mean(), abs=4)
    assert f"{caught}% of those" in str(found)
    *grades, overall = bars_of(page, "grade")
    assert (overall[0], overall[2:]) == ("All rows", (f"{is_bad.mean():.1%}", len(y)))
    assert set(re.findall("[A-F]", "".join(it[0] for it in grades if it[1][0] > 50))) == {"F"}
    assert sum(it[3] for it in grades) == len(y)
    bars = [(it, frame.grade.isin(it[0].split(", "))) for it in grades if "more" not in it[0]]
    for bar in list(bars_of(page, "amount"))[:-1]:
        low, high = (re.search(rf"{word} ([\d.]+)", bar[0]) for word in ("over", "to"))
        assert all(len(it[1].strip("0.")) <= 4 for it in (low, high) if it)
        limits = float(low[1]) if low else 0, float(high[1]) if high else np.inf
        bars.append((bar, frame.amount.between(*limits, inclusive="right")))
    highest = max(is_bad[rows].mean() for _, rows in bars)
    for (_, (width,), figure, size), rows in bars:
        assert size == rows.sum()
        assert float(figure[:-1]) == pytest.approx(100 * is_bad[rows].mean(), abs=0.5)
        assert width == pytest.approx(100 * is_bad[rows].mean() / highest, abs=0.01)


def test_for_a_number_rules_and_bars_give_means(tmp_path):
    frame, y = example("number", 0)
    page = page_of(found := report(frame, y), tmp_path)
    assert 0 < found.scores["rules"]["r2"] < found.scores["scorecard"]["r2"]
    for name, _, figure, _ in list(bars_of(page, "word"))[:-1]:
        assert figure == f"{y[frame.word == name].mean():,.0f}"
    first = re.findall("<td.*?>(.*)</td>", page.split('id="rules"')[1])[1:3]
    rows = found.rules.rows(0)
    assert first == [f"{y[rows].mean():,.0f}", f"{len(rows)}"]


def test_nearly_all_is_never_all(tmp_path):
    x = np.arange(6000) % 2
    y = np.where(np.arange(6000) == 1, 0, x)
    text = re.sub(
        "<svg.*</svg>|<style.*</style>|<[^>]*>",
        " ",
        page_of(report({"x": x}, y), tmp_path),
        flags=re.S,
    )
    assert "99.98% of the rows held back get the right class" in text
    assert "100.0%" not in text
    assert "1.000" not in text


def test_ordered_classes_darken_in_order(tmp_path):
    frame, y = example("three", 0)
    names = ["low", "mid", "high"]
    table = Table(frame.assign(y=np.array(names)[y]), target="y", order={"y": names})
    keys = re.findall(r'hsl\(208 70% (\d+)%\)"></i>(\w+)</span>', page_of(report(table), tmp_path))
    assert [name for _, name in sorted(keys, reverse=True)] == names


def test_noise_and_leaks_are_pointed_out():
    frame, y = loans(2000)
    assert "clearly better than a guess" in str(
        report(frame, np.random.default_rng(0).permutation(y))
    )
    assert "Check written_off" in str(report(frame.assign(written_off=y == "bad"), y))
    assert "Check" not in str(report(frame.assign(leak=y == "bad"), y, exclude=["leak"]))


def test_repeated_patients_do_not_flatter_it():
    generator, patient = np.random.default_rng(0), np.arange(600) // 6
    X, y = generator.normal(size=(100, 4))[patient], generator.integers(2, size=100)[patient]
    for table in (Table(X, y), Table(X + generator.normal(size=X.shape) / 99, y, groups=patient)):
        assert report(table).scores["rules"]["auc"] < 0.6


def test_counts_equal_repeated_rows():
    frame, y = example("two", 0, rows=200)
    rows = np.repeat(np.arange(200), counts := np.arange(200) % 3 + 1)
    assert report(Table(frame, y, counts=counts)).scores == report(frame.iloc[rows], y[rows]).scores


def test_awkward_tables(tmp_path):
    x = np.arange(1010) % 101
    many = report({"x": x % 7, "z": np.arange(1010) % 3}, [f"c{it}" for it in x])
    assert (many.scorecard, list(many.scores)) == (None, ["rules", "guess"])
    lonely = report({"x": x}, np.where(np.arange(1010) == 5, "odd", np.where(x < 50, "a", "b")))
    assert lonely.scores["rules"]["accuracy"] == pytest.approx(1009 / 1010)
    tiny = report(reducts.datasets.weather(), method="lem2")
    assert all("</html>" in page_of(it, tmp_path) for it in (many, lonely, tiny))
    with pytest.raises(ValueError, match="at least 10 rows and two classes"):
        report({"x": x}, ["a"] * 1010)


def test_text_stays_text_and_needs_no_network(tmp_path):
    attack = '"><script src="//example.org/a.js">&amp;'
    frame, y = example("two", 0)
    frame = frame.assign(y=y).replace({"a": attack, "bad": attack}).rename(columns={"size": attack})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert main(["report", str(tmp_path / "t.csv"), "--output", str(tmp_path / "t.html")]) == 0
    framed = report(Table(frame, target="y"))._repr_html_()
    inner = html.unescape(
        re.fullmatch(r'<iframe sandbox [^<]*srcdoc="([^"]*)"></iframe>', framed)[1]
    )
    for page in ((tmp_path / "t.html").read_text(encoding="utf-8"), inner):
        parser, tags, text = HTMLParser(), [], []
        parser.handle_starttag = lambda name, pairs, tags=tags: tags.extend([name, *dict(pairs)])
        parser.handle_data = text.append
        parser.feed(page)
        assert not {"script", "src", "href", "link"} & set(tags)
        assert {attack, "4 of 4"} <= set(text)


MEASURE = """
<iframe style="width: 340px; height: 600px" srcdoc="{}" onload="
  const page = this.contentDocument, seen = it => it.getClientRects().length > 0;
  const hidden = () => [...page.querySelectorAll('tr, .panel')].filter(it => !seen(it)).length;
  const found = {{folded: hidden()}};
  for (const rule of page.styleSheets[0].cssRules)
    if (rule.media)
      rule.media.mediaText = rule.media.mediaText.replace('screen', 'speech').replace('print',
      'all');
  found.in_print = hidden();
  page.querySelectorAll('style').forEach(it => it.textContent += ' ');
  page.querySelectorAll('input').forEach(it => it.click());
  found.opened = hidden();
  const width = page.documentElement.clientWidth;
  found.too_wide = [...page.querySelectorAll('td, h1, p, .level > *')].filter(
    it => it.getBoundingClientRect().right > width || it.scrollWidth > it.clientWidth + 1).length;
  document.body.textContent = JSON.stringify(found);
"></iframe>
"""


def test_in_a_browser_nothing_is_lost_on_a_phone_or_in_print(tmp_path):
    if not (browser := shutil.which("chromium")):
        assert "REDUCTS_NEEDS_BROWSER" not in os.environ
        pytest.skip("needs Chromium")
    frame, y = loans(4000)
    frame = frame.assign(**{f"spare{at}": np.arange(4000) % (at + 2) for at in range(20)})
    frame = frame.add_suffix("_顧客の年間収入_Rückzahlungsverhaltensbewertungsgrundlage")
    page = page_of(report(frame, np.where(y == "bad", "متعثر في السداد", y)), tmp_path)
    (tmp_path / "test.html").write_text(MEASURE.format(html.escape(page)), encoding="utf-8-sig")
    off = "gpu", "quic", "background-networking", "component-update", "sync"
    flags = ["--headless", "--no-first-run", *(f"--disable-{it}" for it in off)]
    # Chromium refuses to start its sandbox as root.
    flags += ["--no-sandbox"] * (os.getuid() == 0) + [f"--user-data-dir={tmp_path / 'profile'}"]
    command = [browser, *flags, "--dump-dom", (tmp_path / "test.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(re.search("<body>({.*})", shown)[1])
    assert found.pop("folded") > 10
    assert found == {"in_print": 0, "opened": 0, "too_wide": 0}
