"""What a host file says beside its names is obeyed, or named in a warning."""

import json

import pytest

INVENTORY = """\
; the lab
login.lab ansible_connection=ssh

[gpu]
n[01:02] ansible_user='me'
n03:2203

[storage]
n03 ansible_host=10.0.0.3

[lab:children]
gpu

[lab:vars]
ansible_port = 2200

[all:vars]
ansible_user=admin
ansible_password=hunter2
"""
ETC_HOSTS = """\
127.0.0.1 localhost
::1 localhost ip6-localhost ip6-loopback
ff02::1 ip6-allnodes
10.0.0.1 n1 n1.cluster
10.0.0.2\tn2
"""
SLURM = """\
ClusterName=lab
SlurmdPort=6818
NodeName=n[1-2] CPUs=4 \\
    NodeAddr=10.0.0.[11-12] Port=6818
NodeName=n3 NodeHostname=gpu-three State=UNKNOWN
PartitionName=gpu Nodes=n[1-3] Default=YES
"""


def reach(machine, cluster, contents):
    """The hosts' names, the destinations that ssh got, and the warnings."""
    (machine.folder / "hostfile").write_text(contents)
    result = machine.run("status", "--json", "--hostfile", "hostfile", code=4)
    names = " ".join(snapshot["host"]["name"] for snapshot in json.loads(result.stdout))
    warnings = [line for line in result.stderr.splitlines() if "warning: hostfile" in line]
    return names, " ".join(sorted(cluster.logins())), "\n".join(warnings)


@pytest.mark.parametrize(
    ("contents", "names", "logins"),
    [
        ("n1 slots=4 port=2222\nn2 slots=4", "n1 n2", "n2 ssh://n1:2222"),
        ("me@n1 port=2222 user=you\nssh://n2:23 port=1 user-name=you", "n1 n2",
         "ssh://me@n1:2222 ssh://you@n2:23"),
        ("fe80::1 port=2222", "fe80::1", "ssh://[fe80::1]:2222"),
        ("n1 port=1\nn1 port=2", "ssh://n1:1 ssh://n1:2", "ssh://n1:1 ssh://n1:2"),
        ("n1:4:user=me", "n1", "me@n1"),
        ("n[1-3] slots=2\n^n2", "n1 n3", "n1 n3"),
        ("// head\nn1 // first\n/* n8\nn9 */ n2", "n1 n2", "n1 n2"),
        ("10.0.0.1 10.0.0.2\n10.0.0.3 4", *2 * ["10.0.0.1 10.0.0.2 10.0.0.3"]),
        (ETC_HOSTS, "n1 n2", "10.0.0.1 10.0.0.2"),
        ("10.0.0.1 a port=2 user=me\n10.0.0.2 me@b", "a 10.0.0.2 b",
         "10.0.0.2 me@b ssh://me@10.0.0.1:2"),
        ("# {{ ansible_managed }}\nn1:8", "n1", "n1"),
        ("n1:4:ifhn=x:user=me\nn2:4:user=me:ifhn=x", "n1 n2", "me@n1 me@n2"),
        ("[a:vars]\nansible_user=me\nport=80\n[3090]\n"
         "n1 ansible_host=h ip=i note='a ansible_port=1'\n"
         "[b:vars]\nansible_port=2\n[a:children]\n3090\n[b:children]\n3090", "n1", "ssh://me@h:2"),
        ("n1\n[ungrouped:vars]\nansible_user=me", "n1", "me@n1"),
        ("Host Name,IP Address,user\nn1,10.0.0.1,me\n,,", "n1", "me@10.0.0.1"),
        ("hostname\tuser\tport\nn1\t\t2222", "n1", "ssh://n1:2222"),
        ("ip,port\n10.0.0.1,2222", "10.0.0.1", "ssh://10.0.0.1:2222"),
        ("host user port\nn1 me 2", "n1", "ssh://me@n1:2"),
        ("hostname\nn1 n2", "n1 n2", "n1 n2"),
        (SLURM, "n1 n2 n3", "10.0.0.11 10.0.0.12 gpu-three"),
        ("HOSTNAMES\nn1\nn2", "n1 n2", "n1 n2"),
        ("host,user,port\nn1,me,2222\nn2,,", "n1 n2", "n2 ssh://me@n1:2222"),
        ("sep=;\nport;hostname\n2222.0;n1", "n1", "ssh://n1:2222"),
        ("host\nn1", "host n1", "host n1"),
    ],
)  # fmt: skip
def test_what_is_obeyed(machine, cluster, contents, names, logins):
    assert reach(machine, cluster, contents) == (names, logins, "")


def test_a_name_before_an_address(machine, cluster):
    names, _, warning = reach(machine, cluster, "n1 10.0.0.1")
    assert (names, "taken for two hosts" in warning) == ("n1 10.0.0.1", True)


def test_an_ansible_inventory(machine, cluster):
    names, logins, warning = reach(machine, cluster, INVENTORY)
    assert names == "login.lab n01 n02 n03"
    assert logins == "admin@login.lab ssh://admin@10.0.0.3:2203 ssh://me@n01:2200 ssh://me@n02:2200"
    assert "not used: ansible_connection, ansible_password;" in warning
    assert "hunter2" not in warning


@pytest.mark.parametrize(
    ("contents", "warning"),
    [
        ("n1 slots=1 identity=~/key\nn2", "settings that are not used: identity;"),
        ("Our lab\nhostname\nn1\nn2", "line 1): 'Our' stands above the titles"),
        ('notes,name,user\n"big, #1",n1,\nx,n2,', "columns that are not used: notes"),
        ("PARTITION AVAIL NODELIST\ngpu* up n[1,2]", "not used: PARTITION, AVAIL"),
        ("n1:22\nn2:22", "line 1: 22 is taken for a number of slots"),
        ("n1 8\nn2,2222", "line 2: 2222 is taken for a number of slots"),
        ("[g]\nn1\nn2\nm[a:c]", "only those like node[01:16]"),
        ("NODELIST NODES STATE\nn1 1 idle\nn2 1 mix*", "columns that are not used: NODES, STATE"),
        ("n1\nn3 $(id)\nn2", "(1 in all, from line 2): '$(id)' is no host name"),
        ("n1\r\nn2\r\n\r\nn3 port=ssh", "from line 4): 'ssh' is no port"),
        ("n1\nn2\nn3:9101", "'n3:9101' has a port"),
        ("n1\nn2\nn3 user=-v", "from line 3): '-v@n3' is no host name"),
        ("NodeName=n1\nNodeName=n2\nInclude more.conf", "'Include more.conf' is not followed"),
        ("n1\nn2\nNodeName=m[1-3] NodeAddr=a[1-2]", "does not have an address for each"),
    ],
)
def test_what_is_named(machine, cluster, contents, warning):
    names, logins, warnings = reach(machine, cluster, contents)
    assert (names, logins) == ("n1 n2", "n1 n2")
    assert warning in warnings


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("Host n1\n  HostName 10.0.0.1\n  Port 2222\n", "line 1: 'Host n1' is from ssh's conf"),
        ("all:\n  hosts:\n    n1:\n", "line 1: 'all:' is no host name"),
        ("n1\nn2\nn3\nm[1-5000]\n", "line 4: 'm[1-5000]' makes more than the 4096"),
        ("".join(f"n{i}\n" for i in range(4097)), "line 4097: 'n4096' makes more than the 4096"),
        ("n1\nn2\n/* old\nn3", "line 3: its comment is never closed"),
        ("n1\n^n1\n", "line 2: its ^ leaves a host out"),
        ("n1 ansible_host=-oProxyCommand=x\n", "is no host name"),
    ],
    ids=range(7),
)
def test_what_is_refused(machine, cluster, contents, cause):
    (machine.folder / "hostfile").write_text(contents)
    assert cause in machine.run("status", "--hostfile", "hostfile", code=2).stderr
    assert not cluster.logins()
