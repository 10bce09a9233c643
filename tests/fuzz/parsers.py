"""Each parser of ours as a function of bytes, with sound inputs to start from.

    python tests/fuzz/parsers.py all|NAME,... [-max_total_time=SECONDS] [CRASH_FILE]

That fuzzes them, guided by coverage; it needs `pip install atheris`. A parser may return, or raise
DepError. Anything else is a fault, and so is a result that breaks the checks below.
"""

import contextlib
import functools
import io
import math
import sys
import tempfile
import uuid
import warnings
from pathlib import Path

if __name__ == "__main__":
    import atheris

    coverage = atheris.instrument_imports(
        ["dep_controller", "ruamel"], enable_loader_override=False
    )
else:
    coverage = contextlib.nullcontext()

with coverage:
    import numpy as np
    from mcap.writer import CompressionType, IndexType, Writer

    from dep_controller import DepError, Snapshot
    from dep_controller import yaml_files as _yaml_files  # noqa: F401 - Its users import it late.
    from dep_controller.arm.arm_file import ArmFile
    from dep_controller.cli.attractors import _parse_kappas
    from dep_controller.experiments.grid import describe, parse_grid, parse_seeds
    from dep_controller.experiments.protocol import settings_from
    from dep_controller.myorobotics import codec, slcan
    from dep_controller.myorobotics.configure import read_backup
    from dep_controller.nodes.graph import Graph
    from dep_controller.recording.bag import Bag
    from dep_controller.recording.figure import draw, styled
    from dep_controller.recording.recording import Recording
    from dep_controller.recording.summary import Summary
    from dep_controller.rule.settings import Settings
    from dep_controller.snapshots import roboy
    from dep_controller.snapshots.packed import pack, unpack
    from dep_controller.snapshots.sequence import Score, Sequence

ROOT = Path(__file__).parents[2]
SCRATCH = tempfile.TemporaryDirectory()
NAMESPACE = f"fuzz_{uuid.uuid4().hex}"
MODE = Snapshot(np.ones((2, 4)), np.eye(2, 4), ("a", "b"), Settings())
PARSERS = {}  # By name: the function, and its samples.


def parser(*samples):
    def register(parse):
        @functools.wraps(parse)
        def attempt(data):
            """Whether the input was accepted."""
            try:
                with warnings.catch_warnings(action="error"):  # Users would see them.
                    parse(data)
            except DepError as error:
                message = str(error)
            else:
                return True
            assert 0 < len(message) < 10_000
            return False

        PARSERS[parse.__name__] = (
            attempt,
            [s.encode() if isinstance(s, str) else s for s in samples],
        )

    return register


def as_file(data, name="input"):
    (path := Path(SCRATCH.name, name)).write_bytes(data)
    return path


def as_argument(data):
    return data.replace(b"\0", b"").decode(errors="surrogateescape")


@parser(
    "/**:\n  ros__parameters: {rate: 50, arm_file: '', use_sim_time: on}\n",
    "dep_controller:\n  ros__parameters:\n    kappa: 1e-1\n    norm: row\n    learning: off\n"
    'arm_bridge:\n  ros__parameters:\n    seed: 0x10\n    scene: "fr\\u0065e"\n',
)
def parameters(data):
    arguments = {"params_file": str(as_file(data)), "namespace": NAMESPACE}
    for process in Graph.from_launch(arguments).processes():
        assert b"\0" not in " ".join(process.command).encode()


@parser(
    "format: 1\ncalibration: 2027-01-02\nscaling: {travel: 0.02}\nlimits:\n  speed: .1\n",
    "%YAML 1.2\n---\nmuscles: [a, b]\nstiffness: {a: 8e3, b: !!float 9000}\n"
    "limits: {travel: 0.04}\nhardware:\n  duty: 25\n  spring: soft\n  boards:\n"
    "    a: {node: 1, actual_id: 0x200}\n"
    "    b: {node: 2, encoder: 1, winding: -1, spring: 1, pretension: 20}\n",
)
def arm_file(data):
    for physical in (False, True):
        arm = ArmFile.load(as_file(data), physical=physical)
        assert arm.fingerprint
        assert len(arm.stiffnesses) == len(arm.boards) == len(arm.muscles)
        assert all(map(math.isfinite, [*arm.stiffnesses, arm.limits.speed, arm.scaling.travel]))


@parser(
    "repeat: 2\nsteps:\n  - {snapshot: 007, seconds: 10, amplitude: 0.6, tempo: 1.2}\n"
    "  - blend: {a: 1, b: 2e-3}\n    seconds: 2\n    at: {muscle: b, phase: 0.25}\n"
)
def sequence(data):
    class AnyName:
        load = staticmethod(lambda _: MODE)

    score = Sequence.from_yaml(data.decode(errors="replace")).load(AnyName)
    assert Score.from_text(*score.to_text()).sequence == score.sequence


@parser(MODE.to_json().replace(" ", "").replace("\n", ""))
def snapshot(data):
    found = Snapshot.load(as_file(data))
    assert np.isfinite([found.C, found.weights]).all()
    assert Snapshot.from_json(found.to_json()).to_json() == found.to_json()


@parser(pack(MODE))
def packed_snapshot(data):
    found = unpack(data.decode(errors="replace"))
    assert pack(Snapshot.from_json(found.to_json())) == pack(found)


@parser("0.5,-1e-3,\x1c0,.2,NEW_ROW,\r\n1,2,+3,4.,NEW_ROW,")
def roboy_matrix(data):
    weights = roboy.read_matrix(as_file(data))
    muscles = tuple(f"m{index}" for index in range(len(weights)))
    mode = Snapshot.from_json(roboy.as_snapshot(weights, muscles, 1.0, "").to_json())
    assert np.array_equal(mode.weights, weights)


@parser("0=a, 1=b")
def channels(data):
    chosen = roboy.parse_channels(as_argument(data))
    assert roboy.place_channels(MODE.weights, chosen, ("a", "b", "c")).shape == (3, 6)


_CONFIG = ",".join(f'"{name}":{value}' for name, value in codec.Config()._asdict().items())


@parser(f'{{"muscle":"a","config":{{{_CONFIG}}},"format":1}}')
def board_backup(data):
    assert len(read_backup(as_file(data)).pack()) == 42


def _small_recording(**options):
    """Two messages of each topic of a real one, with no checksum to hide a change."""
    output, channel_ids, counts = io.BytesIO(), {}, {}
    plain = {"index_types": IndexType.NONE, "repeat_channels": False, "repeat_schemas": False}
    writer = Writer(output, enable_crcs=False, **plain, **options)
    writer.start()
    for topic, arrival, data in Bag(ROOT / "tests/stored/format_1/run.mcap").messages():
        if topic not in channel_ids:
            text = topic.definition.partition("=")[0] * topic.type.startswith("dep_controller")
            schema = writer.register_schema(topic.type, "ros2msg", text.encode())
            channel_ids[topic] = writer.register_channel(topic.name, "cdr", schema)
        counts[topic] = counts.get(topic, 0) + 1
        if counts[topic] in (3, 4):
            writer.add_message(channel_ids[topic], arrival, data, arrival)
    writer.finish()
    return output.getvalue()


@parser(_small_recording(use_chunking=False), _small_recording(compression=CompressionType.NONE))
def recording(data):
    found = Recording.load(as_file(data))
    assert (np.diff(found.lengths.time) > 0).all()
    _, amplitudes = Summary.of([found]).spectra["lengths"].result()
    assert np.isfinite(amplitudes).all()


@parser(_small_recording(use_chunking=False))
def picture(data):
    with styled():
        draw(Summary.of(Recording.pieces(as_file(data))), "")


@parser(b"\x05t12080011223344556677\rz\r\at7FF0abcd\rT000001232AABB\r")
def slcan_lines(data):
    """The first byte says where the rest is cut in two, which must change nothing."""
    cut, stream = sum(data[:1]), data[1:]
    whole, halves = slcan.Lines(), slcan.Lines()
    frames = whole.feed(stream)
    assert halves.feed(stream[:cut]) + halves.feed(stream[cut:]) == frames
    assert (halves.damaged, halves.refusals) == (whole.damaged, whole.refusals)
    assert all(key <= 0x7FF and len(payload) <= 8 for key, payload in frames)
    assert slcan.Lines().feed(slcan.encode(frames)) == frames


@parser(b"\x08\0\0Motor \x08\6\0Conf\0\0")
def board_text(data):
    """Each frame follows its length."""
    text, stream = codec.Text(), io.BytesIO(data)
    while length := stream.read(1):
        found = text.add(stream.read(length[0] % 9))
        assert found is None or len(found) <= codec.MAX_TEXT + 6


_VALUES = [1, 30, *["1.0000"] * 7, 1000, "0x110", "0x120", "0x135", 3]
_DUMP = "".join(f"  {line[0]}: {v}\n" for line, v in zip(codec._LINES, _VALUES, strict=True))


@parser(f"Motor Configuration:\n  DataLength: 42\n{_DUMP}  {codec.END_OF_DUMP}")
def board_dump(data):
    if (config := codec.Config.from_dump(data.decode("latin-1"))) is None:
        raise DepError("damaged")
    assert all(map(config.show, config._fields))
    config.differences(codec.Config())
    assert len(config.frames(0)) == 7


@parser("0-4, 9,12 - 13")
def seeds(data):
    found = parse_seeds(as_argument(data))
    assert found == sorted(set(found))
    assert parse_seeds(",".join(map(str, found[:100]))) == found[:100]


@parser("kappa=1,2e0\nlearning=true,False\nnorm=row\npreset=reaching")
def grid(data):
    for point in parse_grid(as_argument(data).split("\n"))[:4]:
        assert describe(point)
        settings_from(point)


@parser("0.9:4:0.1", "1.3,1.8")
def kappas(data):
    assert 1 <= len(_parse_kappas(as_argument(data))) <= 1000


def main(names, *options):
    """An input's first byte says which parser gets the rest."""
    everyone = list(PARSERS)
    chosen = everyone if names == "all" else names.split(",")
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    for name in chosen:
        for index, sample in enumerate(PARSERS[name][1]):
            (corpus / f"{name}-{index}").write_bytes(bytes([everyone.index(name)]) + sample)

    def attempt(data):
        if (name := everyone[sum(data[:1]) % len(everyone)]) in chosen:
            PARSERS[name][0](data[1:])

    replay = any(not option.startswith("-") for option in options)
    limits = ["-max_total_time=60", "-timeout=20", "-rss_limit_mb=1500"]
    atheris.Setup([__file__, *limits, *options, *[str(corpus)] * (not replay)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
