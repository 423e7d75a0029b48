import pytest

from tests.support import EXAMPLES

CAR, EXTENSION = EXAMPLES / "car-accident.yaml", EXAMPLES / "car-accident-extension.yaml"


def test_a_framework_is_ranked_with_reports_and_shown_with_its_caution(run):
    said = ("--report", "party-guest:passenger-drunk=true")
    found = run("rank", CAR, *said, *said, "--json").json
    assert found["posteriors"]["passenger-pulled"]["true"] == pytest.approx(0.65 / (0.65 + 0.38))
    for command in ("rank", "posteriors", "audit"):
        assert "never explain each other away" in run(command, CAR).out
    assert (
        "No result of 'yaw-marks' tells 'speeding' from 'passenger-pulled'" in run("audit", CAR).out
    )


def test_merge_convert_and_diff(run, tmp_path):
    merged, sheet = tmp_path / "merged.yaml", tmp_path / "matrix.xlsx"
    assert (
        run("merge", CAR, EXTENSION, "-o", merged).status
        == run("convert", merged, sheet).status
        == 0
    )
    assert run("diff", merged, sheet).out == "There are no differences.\n"
    assert "Added hypothesis 'driver-pulled'." in run("diff", CAR, sheet).out
    assert (
        "ALL of an indicator's" in run("convert", sheet, tmp_path / "flat.json", "--as-network").err
    )
    assert "Merge it into one" in run("rank", EXTENSION).err


def test_a_merge_with_disagreements_writes_nothing_unless_told_how_to_settle_them(
    run, saved, tmp_path
):
    other = saved({"kind": "module", "hypotheses": [{"id": "{who}", "label": "Another label"}]})
    arguments = ("merge", CAR, other, "--each", "who=speeding,ice", "-o", tmp_path / "out.json")
    done = run(*arguments)
    assert (
        done.status,
        "label of hypothesis 'speeding'" in done.out,
        (tmp_path / "out.json").exists(),
    ) == (1, True, False)
    assert run(*arguments, "--prefer-first").status == 0
    assert "ice" in run("posteriors", tmp_path / "out.json", "--json").json


def test_derive_and_compare(run, tmp_path):
    network, derived = EXAMPLES / "telling-pair.json", tmp_path / "derived.csv"
    assert run("derive", network, "-o", derived).status == 0
    assert run("compare", network, derived, "--json").json["hypotheses"]["H"][
        "max_difference"
    ] == pytest.approx(0.6)
    assert "Over all 27 scenarios" in run("compare", network, derived).out
