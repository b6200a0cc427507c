"""These need the `models` extra, and download the two default models on first use."""

import json
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import truefact
from tests.support.commands import truefact as command
from truefact.checks.claims.models import EMBEDDING_MODEL, NLI_MODEL, describe, load_models

PAGE = """<h1>Harbour Hotel</h1><p>The lobby was repainted in spring. Trains stop nearby.
The gym opens at 6 am. Towels are changed daily. Guests may bring their dogs.
A double room costs $120 per night.</p>"""
PARAPHRASE = "Pets are allowed."


@pytest.fixture
def hotel(tmp_path):
    (tmp_path / "hotel.html").write_text(PAGE)
    return tmp_path / "hotel.html"


def test_a_paraphrase_with_no_shared_word_is_found_only_with_the_models(hotel):
    assert truefact.extract(hotel, PARAPHRASE)["summary"]["reusableClaims"] == 0
    outcome = truefact.extract(hotel, PARAPHRASE, models=True)["claimOutcomes"][0]
    assert (outcome["reusable"], outcome["primarySupportSnippet"]) == (True, "Guests may bring their dogs.")
    assert describe() == (True, f"{EMBEDDING_MODEL} and {NLI_MODEL} are ready")


def test_the_models_do_not_pass_a_false_claim(hotel):
    claims = [
        "A double room is $121 a night.",
        "Dogs are banned.",
        "The gym is open from 7 am.",
        "There is a pool.",
    ]
    assert truefact.extract(hotel, claims, models=True)["summary"]["reusableClaims"] == 0


def test_a_local_folder_works_offline(hotel, tmp_path):
    load_models(True)
    for name in (EMBEDDING_MODEL, NLI_MODEL):
        cached = snapshot_download(name, allow_patterns="config.json", local_files_only=True)
        (tmp_path / Path(name).name).symlink_to(cached)
    arguments = ("extract", hotel, "--claim", PARAPHRASE, "--models-from", tmp_path, "--json")
    done = command(*arguments, env={"HF_HUB_OFFLINE": "1"})
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["claimOutcomes"][0]["matchSignals"] == ["model-entails"]


def test_a_model_of_the_wrong_kind_is_refused(tmp_path):
    with pytest.raises(truefact.TrueFactError, match="is not an NLI model"):
        load_models(f"{EMBEDDING_MODEL},{EMBEDDING_MODEL}")
    with pytest.raises(truefact.TrueFactError, match="is not a folder that holds"):
        load_models(tmp_path)
