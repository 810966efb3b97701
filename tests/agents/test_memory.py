"""Networks of a few bytes that ask for gigabytes, opened by a process with a cap on its memory."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import playmimic
from tests.command import REPOSITORY

DRIVER = REPOSITORY / "tests/kept/1/driver.bot"
# The cap lets each of these networks have what it asks for, so only playmimic can refuse it.
CAPPED = """
import atexit, resource, runpy, sys
resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""
LOAD = "import playmimic; playmimic.load_bot(sys.argv[1])"
COMMAND = "runpy.run_module('playmimic', run_name='__main__')"
FLOATS = 400_000_000
REFUSAL = "more memory than the limit of 1 GiB"


def constant(name, value):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(value)))


def fixed(graph):
    return [constant("shape", [FLOATS]), helper.make_node("ConstantOfShape", ["shape"], ["big"])]


def by_noise(graph, factor=4 * FLOATS, less=0.0):
    """Its size is known only when it runs."""
    return [
        constant("factor", np.float32([factor])),
        constant("less", np.float32(less)),
        helper.make_node("ReduceMax", ["noise"], ["most"], keepdims=0),
        helper.make_node("Sub", ["most", "less"], ["over"]),
        helper.make_node("Mul", ["over", "over"], ["square"]),
        helper.make_node("Mul", ["square", "factor"], ["size"]),
        helper.make_node("Cast", ["size"], ["shape"], to=TensorProto.INT64),
        helper.make_node("ConstantOfShape", ["shape"], ["big"]),
    ]


def sparse(graph):
    values, places = numpy_helper.from_array(np.float32([1]), "big"), np.int64([0])
    graph.sparse_initializer.append(
        helper.make_sparse_tensor(values, numpy_helper.from_array(places), [FLOATS])
    )
    return []


def endless(graph):
    names = ("turn", TensorProto.INT64), ("go", TensorProto.BOOL), ("x", TensorProto.FLOAT)
    inputs = [helper.make_tensor_value_info(name, kind, []) for name, kind in names]
    outputs = [helper.make_tensor_value_info(f"{name}2", kind, []) for name, kind in names[1:]]
    nodes = [helper.make_node("Identity", [name], [f"{name}2"]) for name in ("go", "x")]
    body = helper.make_graph(nodes, "body", inputs, outputs)
    loop = helper.make_node("Loop", ["", "yes", "zero"], ["big"], body=body)
    return [constant("yes", True), constant("zero", np.float32(0)), loop]


def wide_noise(graph):
    """The network that was trained gets its noise from elsewhere."""
    (noise,) = (each for each in graph.input if each.name == "noise")
    dims = noise.type.tensor_type.shape.dim
    rename(graph, "noise", "fixed")
    steady = constant("fixed", np.full([dim.dim_value for dim in dims], 0.5, np.float32))
    graph.node.insert(0, steady)
    dims[2].dim_value = FLOATS // dims[1].dim_value
    return [helper.make_node("Identity", ["noise"], ["big"])]


def rename(graph, old, new):
    for names in (names for node in graph.node for names in (node.input, node.output)):
        names[:] = [new if name == old else name for name in names]


def bot_with(folder, greed):
    """A real bot, whose logits also get the sum of the tensor "big"."""
    with zipfile.ZipFile(DRIVER) as real:
        manifest, model = (
            real.read("manifest.json"),
            onnx.load_from_string(real.read("network.onnx")),
        )
    rename(model.graph, "logits", "plain")
    total = helper.make_node("ReduceSum", ["big"], ["total"], keepdims=0)
    model.graph.node.extend(
        [*greed(model.graph), total, helper.make_node("Add", ["plain", "total"], ["logits"])]
    )
    with zipfile.ZipFile(folder / "greedy.bot", "w") as bot:
        bot.writestr("manifest.json", manifest)
        bot.writestr("network.onnx", model.SerializeToString())
    return folder / "greedy.bot"


def capped(code, *arguments):
    """The exit status, the last line of the errors, and the most memory held, in MiB."""
    command = [sys.executable, "-c", CAPPED + code, *map(str, arguments)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    return done.returncode, ["", *done.stderr.splitlines()][-1], int(done.stdout.split()[-1]) >> 10


@pytest.mark.parametrize(
    ("greed", "limit"),
    [(fixed, REFUSAL), (by_noise, REFUSAL), (sparse, REFUSAL), (wide_noise, "the limit is 134,")],
)
@pytest.mark.slow
def test_a_greedy_network_is_refused_before_it_gets_its_memory(tmp_path, greed, limit):
    _, said, held = capped(LOAD, bot_with(tmp_path, greed))
    assert "greedy.bot is too large to read" in said
    assert limit in said
    assert held < 400


def test_inspect_refuses_it(tmp_path):
    status, said, _ = capped(COMMAND, "inspect", bot_with(tmp_path, by_noise))
    assert (status, REFUSAL in said) == (2, True)


@pytest.mark.slow
def test_a_playtest_refuses_it_before_any_match(tmp_path):
    bot = bot_with(tmp_path, by_noise)
    status, said, _ = capped(COMMAND, "playtest", "arena", "--bot", bot, "--out", tmp_path / "run")
    assert (status, REFUSAL in said) == (2, True)
    assert list(tmp_path.glob("run/matches/*")) == []


def test_a_network_that_grows_only_in_play_is_held_to_the_limit_too(tmp_path):
    bot = bot_with(tmp_path, lambda graph: by_noise(graph, less=0.5))
    act = f".act(playmimic.load({str(DRIVER.with_name('recordings'))!r})[0].observation(0))"
    _, said, held = capped(LOAD + act, bot)
    assert f"greedy.bot cannot play on: its network asks for {REFUSAL}" in said
    assert held < 400


def test_a_network_within_the_limit_loads_and_the_process_keeps_its_own_cap(tmp_path):
    bot = bot_with(tmp_path, lambda graph: by_noise(graph, factor=FLOATS // 2))
    status, _, held = capped(
        f"{LOAD}; assert resource.getrlimit(resource.RLIMIT_DATA)[0] == 4 << 30", bot
    )
    assert (status, held > 200) == (0, True)


def test_a_network_that_never_answers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("playmimic.agents.bots.network._SECONDS_TO_TRY", 0.1)
    with pytest.raises(playmimic.InputError, match="gives no answer"):
        playmimic.load_bot(bot_with(tmp_path, endless))
