import json

import pytest

from cosmotension.cli.app import main
from cosmotension.cosmology.registry import DATASET_NAMES


def output(capsys, *arguments):
    with pytest.raises(SystemExit) as exit:
        main(["datasets", *arguments])
    assert exit.value.code == 0
    return capsys.readouterr().out


def test_an_empty_cache_is_listed_and_left_empty(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("COSMOTENSION_DATA", str(tmp_path))
    listed = {each["name"]: each for each in json.loads(output(capsys, "--json"))["datasets"]}
    assert tuple(listed) == DATASET_NAMES
    cached = {name for name, each in listed.items() if each["cached"]}
    assert cached == {"bbn", "desi_dr2", "h0dn_2025", "shoes_2018", "shoes_2022"}
    assert len(listed["des_y1"]["nuisance"]) == 20 and listed["planck_2018"]["nuisance"] == ["A_planck"]
    assert all("arXiv:" in each["citation"] for each in listed.values())
    assert "downloaded on first use" in output(capsys)
    assert not list(tmp_path.iterdir())


def test_a_full_cache_is_listed(shared, capsys):
    text = output(capsys)
    assert "(cached)" in text and "downloaded on first use" not in text
