import importlib.util

import pytest

from pitwatch.vision import load_model
from tests.running import pitwatch


@pytest.mark.skipif(not importlib.util.find_spec("tensorflow"), reason="the train extra is not installed")
def test_a_model_is_trained_converted_and_loaded(tmp_path, model):
    run = pitwatch("build-model", "--out", tmp_path, "--effort", 0.001, "--seed", 5)
    assert run.returncode == 0, run.stderr
    assert load_model(tmp_path).version != model.version
    assert "| Seed | 5 | 5 |" in (tmp_path / "CARD.md").read_text(encoding="utf-8")
