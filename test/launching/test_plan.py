import pytest

from offroad_perception.errors import InputError
from offroad_perception.launching.nodes import NODE_SETTINGS, settings_of
from offroad_perception.launching.plan import make_plan


def nodes(launch="teleop", **arguments):
    return {node.name: node for node in make_plan(launch, arguments).nodes}


def test_each_launch_starts_its_nodes():
    assert set(nodes()) == {"camera", "segmentation", "overlay", "transport", "costmap"}
    assert set(nodes("navigation")) == {"camera", "segmentation", "costmap"}
    assert set(nodes("operator")) == {"receiver", "console"}
    assert set(nodes("demo")) == set(NODE_SETTINGS)


def test_only_the_demo_is_simulated_unasked():
    sources = {
        name: nodes(name)["camera"].parameters["source"]
        for name in ("teleop", "navigation", "demo")
    }
    assert sources == {"teleop": "auto", "navigation": "auto", "demo": "sim"}


def test_arguments_reach_the_nodes_that_have_them_with_their_types():
    planned = nodes(source="0", bitrate="1M", model="mine", tint="1", style="")
    assert planned["camera"].parameters == {"source": "0"}
    assert planned["transport"].parameters["bitrate"] == 1_000_000
    assert planned["overlay"].parameters == {"model": "mine", "tint": 1.0}


def test_a_name_means_the_same_in_every_node():
    seen = {}
    for node in NODE_SETTINGS:
        for name, each in settings_of(node).items():
            assert seen.setdefault(name, each) == each and each.description


@pytest.mark.parametrize("topic", ["/front/image_raw", "/front/image_raw/compressed"])
def test_a_drivers_topic_replaces_the_camera(topic):
    planned = nodes(image_topic=topic)
    assert "camera" not in planned
    assert planned["costmap"].remappings["camera/camera_info"] == "/front/camera_info"
    assert planned["overlay"].remappings["camera/image_raw"] == topic


def test_arguments_overrule_a_nodes_section_which_overrules_the_wildcard(tmp_path):
    (tmp_path / "p.yaml").write_text("""
overlay: {ros__parameters: {style: flat, tint: 0.5}}
/**: {ros__parameters: {tint: 0.1, fade_s: 2, robot_radius: 1}}
/rear/overlay: {ros__parameters: {hazard_margin: 0.3}}
front: {camera: {ros__parameters: {source: 2}}}
segmentation: {ros__parameters: {model: mine}}
controller_server: {ros__parameters: {anything: {nested: 1}}}
""")
    planned = nodes(params_file=str(tmp_path / "p.yaml"), namespace="front", style="semantic")
    assert planned["overlay"].parameters == {
        "style": "semantic",
        "tint": 0.5,
        "fade_s": 2,
        "model": "mine",
    }
    assert planned["camera"].parameters == {"source": "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("overlay: {ros__parameters: {stile: flat}}", "did you mean 'style'"),
        ("/**: {ros__parameters: {bitrat: 1M}}", "did you mean 'bitrate'"),
        ("overlai: {ros__parameters: {style: flat}}", "did you mean 'overlay'"),
        ("overlay: {ros_parameters: {style: flat}}", "ros__parameters"),
        ("style: flat", "ros__parameters"),
        ("overlay: {ros__parameters: {tint: 7}}", "tint must be from 0 to 1"),
    ],
)
def test_a_mistake_in_the_parameter_file_is_named(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        nodes(params_file=str(tmp_path / "p.yaml"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sorce": "0"}, "did you mean 'source'"),
        ({"namespace": "front-camera"}, "namespace must be"),
        ({"image_topic": "/a b"}, "image_topic must be"),
        ({"image_topic": "/a", "source": "0"}, "not both"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        nodes(**arguments)


@pytest.mark.parametrize(
    ("section", "reaches"),
    [
        *((each, True) for each in ("/robot/**", "/**/front/*", "/*/front/overlay", "overlay")),
        *((each, False) for each in ("/robot/*", "/robot/rear/**", "/front/overlay", "/rob/**")),
    ],
)
def test_wildcards_in_a_nested_namespace(tmp_path, section, reaches):
    (tmp_path / "p.yaml").write_text(f"{section}: {{ros__parameters: {{tint: 0.5}}}}")
    planned = nodes(params_file=str(tmp_path / "p.yaml"), namespace="robot/front/")
    assert planned["overlay"].parameters == ({"tint": 0.5} if reaches else {})


def test_the_more_exact_section_wins_wherever_it_stands(tmp_path):
    (tmp_path / "p.yaml").write_text("""
/front/overlay: {ros__parameters: {tint: 0.5}}
/**/overlay: {ros__parameters: {tint: 0.1}}
""")
    planned = nodes(params_file=str(tmp_path / "p.yaml"), namespace="front")
    assert planned["overlay"].parameters == {"tint": 0.5}
