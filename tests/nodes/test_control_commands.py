"""`dep set` and `dep guide` against running nodes."""

from std_srvs.srv import SetBool
from support.command import dep


def test_the_partner_weight_is_set_or_refused_with_its_range(start_graph):
    graph = start_graph(arm="external", only=["dep_controller"])
    here = ("--namespace", graph.graph.namespace)
    assert dep("set", "partner_weight=0", "kappa=1", *here).returncode == 0
    refused = dep("set", "partner_weight=2", "kappa=3", *here)
    assert refused.returncode == 1
    assert "partner_weight: " in refused.stderr
    assert (graph.client.setting("partner_weight"), graph.client.setting("kappa")) == (0, 1)


def test_guiding_says_so_if_the_arm_holds(start_graph):
    graph = start_graph(lockstep=True, paused=True)
    here = ("--namespace", graph.graph.namespace)
    graph.simulation().run(0.2)
    graph.client.call(SetBool, "sim/pause", data=False)
    assert "learns nothing" not in dep("guide", "clockwise", *here).stderr
    graph.client.trigger("arm/stop")
    assert "learns nothing" in dep("guide", "clockwise", *here).stderr
