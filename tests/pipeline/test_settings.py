import pytest
from support import ROOT, snakemake

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.pipeline.arguments import check_config_file
from innersearch.pipeline.config import load_plan, read_config
from innersearch.pipeline.selection import Selection
from innersearch.tables import provenance

CONFIG = ROOT / "config.yaml"


def test_config_yaml_lists_every_setting_with_its_default():
    written = read_config(CONFIG)
    del written["variants"], written["grids"]
    assert written == Settings().model_dump() | Selection().model_dump() | {"use": "paper"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"sweep": {"epsilon": 0.5}}, r"sweep\.epsilon: should be less than 0\.5"),
        ({"train": {"epsilon": 0}}, r"train\.epsilon"),
        ({"sweep": {"dimension": 8}}, "sweep: dimension 8 is too small for 85 nodes"),
        ({"use": "smoke", "sweep": {"dimension": 2}}, "dimension 2 is too small.* 16 is enough"),
        ({"sweep": {"gap": 0}}, r"sweep\.gap"),
        ({"sweep": {"lambda_b": []}}, r"sweep\.lambda_b: needs at least one value"),
        ({"sweep": {"lambda_b": ["nan"]}}, r"sweep\.lambda_b"),
        ({"sweep": {"samples": True}}, r"sweep\.samples"),
        ({"sweep": 5}, "sweep: should hold"),
        ({"train": {"levels": 2}}, "test_trees"),
        ({"train": {"problem": "implicit"}}, r"train\.problem: should be 'dfs' or 'greedy'"),
        ({"train": {"gap": 0}}, r"train\.gap: should be greater than"),
        ({"train": {"gap": "inf"}}, r"train\.gap: should be a finite number"),
        ({"separation": {"zetas": [0.5]}}, r"separation\.zetas"),
        ({"use": "smok"}, "use: .* did you mean 'smoke'"),
        ({"variants": {"../up": {}}}, "cannot name a folder"),
        ({"variants": {"reference": {}}}, "cannot name a folder"),
        ({"variants": {"mine": {"seeds": [1]}}}, "cannot override seeds"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(override, message):
    with pytest.raises(InputError, match=message):
        load_plan(CONFIG, override)


def test_a_variant_beats_its_own_layer_and_yields_to_a_later_one():
    override = {
        "use": ["smoke", "x"],
        "sweep": {"samples": 5},
        "variants": {"x": {"sweep": {"samples": 7}}},
    }
    variants = load_plan(CONFIG, override).variants
    assert (variants["smoke"].sweep.samples, variants["smoke"].sweep.levels) == (5, 3)
    assert (variants["x"].sweep.samples, variants["x"].sweep.levels) == (7, 4)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"sweep": {"samples:5": None}}, r"sweep\.samples:5: .* did you mean 'samples'"),
        ({"sweeep": {"samples": 5}}, "sweeep: no such setting; did you mean 'sweep'"),
        ({"seeds": []}, "seeds: needs at least one"),
        ({"seeds": [1.5]}, "seeds: "),
        ({"seeds": ["one"]}, "seeds: should be a number"),
        ({"seeds": False}, "seeds: should be a number, not true or false"),
        ({"sweep": {"epsilon": "0,25"}}, r"sweep\.epsilon: .* decimals with a point"),
        ({"train": {"device": "gpu"}}, r"train\.device"),
        ({"sweep": {"branching": 1000, "levels": 4}}, "sweep: the number of nodes, from branching"),
        ({"sweep": {"branching": 1000, "levels": 1000}}, "sweep: the number of nodes"),
        ({"separation": {"depths": [10**9]}}, r"separation\.depths"),
        ({"train": {"colour": 1}}, r"train\.colour: no such setting; the choices are batch_size"),
        ({"use": 203105}, "needs quotes"),
        ({"use": "2031_05", "variants": {203105: {}}}, "needs quotes"),
    ],
)
def test_slips_and_excesses_are_refused_by_name(override, message):
    with pytest.raises(InputError, match=message):
        load_plan(CONFIG, override)


def test_text_from_the_command_line_becomes_numbers_and_repeats_merge():
    sweep = {"samples": "5", "lambda_b": ["1", 1.0]}
    plan = load_plan(CONFIG, {"seeds": ["4", "3", 3], "sweep": sweep})
    assert plan.seeds == [3, 4]
    assert (plan.variants["paper"].sweep.samples, plan.variants["paper"].sweep.lambda_b) == (5, [1])
    assert load_plan(CONFIG, {"seeds": 3}).seeds == [3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rate", ["5e-3", "5E-03", ".005", "+0.0050", "'0.005'"])
def test_config_yaml_as_editors_save_it(tmp_path, encoding, rate):
    text = "# réglages\n" + CONFIG.read_text().replace("0.005", rate).replace("30 #", "030 #")
    (tmp_path / "config.yaml").write_text(text, encoding, newline="\r\n")
    assert load_plan(tmp_path / "config.yaml").variants == load_plan(CONFIG).variants


def test_the_marks_in_config_yaml_are_the_settings_that_the_paper_states():
    marked, section = set(), ""
    for line in CONFIG.read_text().splitlines()[1:]:
        name = line.partition(":")[0]
        if not line.startswith(" "):
            section = name
        if "[paper]" in line:
            marked.add(f"{section}.{name.strip()}")
    assert marked == set(Settings().stated_by_the_paper())


@pytest.mark.stages
def test_the_folders_config_yaml_then_configfile_then_config(tmp_path):
    (tmp_path / "config.yaml").write_text("separation: {trials: 5, depths: 3, zetas: 0.2}\n")
    (tmp_path / "more.yaml").write_text("variants: {mine: {separation: {trials: 6, depths: 4}}}\n")
    more = ["--configfile", tmp_path / "more.yaml"]
    snakemake(tmp_path, "separation", *more, config=["use=mine", "separation={trials: 7}"])
    assert provenance.read(tmp_path / "results/mine/seed-0/separation.csv")["settings"] == {
        "separation.zetas": [0.2],
        "separation.depths": [4],
        "separation.trials": 7,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"sweep:\n  samples: 030 # thirty\n", "line 2: write 030 without"),
        (b"seeds: [1, 010]", "write 010 without"),
        (b"sweep: {gap: 1}\nsweep: {samples: 2}", "line 2: found duplicate key"),
        ("use: smoke".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_config_file_that_snakemake_would_misread_is_refused(tmp_path, content, message):
    check_config_file(CONFIG)
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_config_file(tmp_path / "mine.yaml")
