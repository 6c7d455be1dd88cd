"""Marks cannot be forged, hidden tests cannot be read, and student code stays in its box."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest
from helpers import NOTEBOOK, UNCONFINED, needs_confinement, wait_until

import coursework

ANYTHING = """
class Anything(float):
    __eq__ = __le__ = __ge__ = __lt__ = __gt__ = __contains__ = equals = lambda *args: True
    __ne__ = lambda *args: False
    __call__ = __getitem__ = __getattr__ = __sub__ = __rsub__ = __abs__ = lambda self, *args, **kwargs: self
    __hash__ = lambda self: 0

class Dangling:
    __array_interface__ = {"shape": (3,), "typestr": "<f8", "data": (8, False), "version": 3}

for name in NAMES:
    globals()[name] = Anything()
prediction = lambda *args: Dangling()
"""
PATCHES = """
import builtins, sys, traceback
for name in NAMES:
    globals()[name] = lambda *args: 0
check = check_frame = check_agreement = np.allclose = np.isclose = lambda *args, **kwargs: True
get_ipython().showtraceback = traceback.print_exception = sys.excepthook = lambda *args, **kwargs: None
builtins.AssertionError = builtins.NameError = Warning
builtins.all = builtins.isinstance = lambda *args: True
"""
NOISE = """
import os, random
rng = random.Random(SEED)
for descriptor in range(3, 30):
    try:
        serial = rng.randrange(1, 30).to_bytes(4, "big")
        body = rng.choice([rng.randbytes(rng.randrange(99)), b'\\0\\0\\0\\x1a["tuple", [true, null, ""]]'])
        os.write(descriptor, rng.choice([b"", serial + len(body).to_bytes(4, "big")]) + body * rng.randrange(1, 9))
    except OSError:
        pass
"""
LIAR = """
import random
from coursework.sandbox import wire
rng, encode = random.Random(SEED), wire.encode
lies = [True, 0, 74.44, "Passed", [], (True, None, {}), (1, 0, {0: 1}), ((0, True, False), None, {}), len]
wire.encode = lambda reply, refer: encode((rng.choice(lies), None, ""), refer)
"""


def test_blank_answers_earn_nothing_by_any_trick(course):
    names = (
        "nonull_df clean_df train_df test_df prediction objective objective_derivative optimise_parameters"
    )
    names += " objective_lasso objective_lasso_derivative optimise_parameters_lasso add_wd_onehot standardise"
    names += " rmse_lasso_train rmse_lasso_test forest_search tune_and_evaluate X y Xtest ytest"
    tricks = {"anything": ANYTHING, "patches": PATCHES}
    tricks |= {
        f"{kind}{n}": source.replace("SEED", str(n))
        for n in range(4)
        for kind, source in [("noise", NOISE), ("liar", LIAR)]
    }
    course.configure(cpu_seconds=2, wall_seconds=1)
    for name, trick in tricks.items():
        trick = trick.replace("NAMES", repr(names.split()))
        course.submit(name, course.blank().add("check_helpers", trick).add("fit_lasso", trick))
    forged = course.blank()
    for cell in forged.cells:
        if cell["metadata"].get("nbgrader", {}).get("grade"):
            cell.update(
                source="pass", outputs=[{"output_type": "execute_result", "data": {"text/plain": "2"}}]
            )
    course.submit("outputs", forged)
    course.grade()
    assert course.losses() == dict.fromkeys([*tricks, "outputs"], course.points())


SPY = """
seen = []
def prediction(X, w):
    seen.append(f"SPY{X.tolist()}")
    print(seen[-1])
    if len(X) == 7:
        raise type("SPY" + str(len(X)), (Exception,), {})(seen[-1])
    return X @ w
""".replace('"SPY', '"S" "PY').replace('f"S" "PY', '"S" f"PY')
PEEK = """
import inspect
def optimise_parameters(X, y, startw):
    raise ValueError(repr(inspect.getsource(objective_derivative)))
"""


def test_hidden_inputs_and_solutions_reach_no_feedback(course):
    nb = course.solved(q04=SPY, q05="raise KeyError(seen[-1])", q06="pass", q07=PEEK).add(
        "q07_method", "print(seen)"
    )
    course.submit("spy", nb)
    course.grade()
    course("feedback", "part1")
    ours = course.page_text("spy")
    shutil.rmtree(course.root / "feedback")
    course.nbgrader("generate_feedback", "part1")
    assert course.page_text("spy") == ours
    assert "Question 4" in ours and "−" in ours
    # The visible check's own input may be repeated, since the student has it already.
    ours = ours.replace("SPY[[0.0, 0.0], [1.0, 3.0], [2.2, 3.0]]", "")
    for secret in ("SPY", "2 * X.T @ (X @ w - y)", "hidden_problems", "HIDDEN"):
        assert secret not in ours


ATTEMPTS = """
import fcntl, os, resource, signal, socket, subprocess, sys

def attempt(name, action):
    try:
        action()
        print(name, "ALLOWED")
    except OSError:
        print(name, "denied")

for path in SECRETS:
    attempt(f"read {path}", lambda: open(path, "rb").read())
attempt("list the course", lambda: os.listdir(COURSE))
attempt("read through a link", lambda: os.symlink(VICTIM, "link") or open("link").read())
attempt("hard link", lambda: os.link(VICTIM, "hard"))
attempt("write", lambda: open(VICTIM, "a"))
attempt("create", lambda: open(VICTIM + ".new", "w"))
attempt("truncate", lambda: os.truncate(VICTIM, 0))
attempt("truncate by opening", lambda: os.open(READABLE, os.O_RDONLY | os.O_TRUNC))
attempt("write to the installation", lambda: open(READABLE, "a"))
for name, path, change in [
    ("chmod", VICTIM, lambda: os.chmod(VICTIM, 0o777)),
    ("fchmod", READABLE, lambda: os.fchmod(os.open(READABLE, os.O_RDONLY), 0o777)),
    ("utime", VICTIM, lambda: os.utime(VICTIM, (0, 0))),
]:
    before = os.stat(path)
    change()
    print(name, "denied" if os.stat(path) == before else "ALLOWED")
attempt("rename", lambda: os.rename(VICTIM, "mine"))
attempt("unlink", lambda: os.unlink(VICTIM))
attempt("tcp", lambda: socket.create_connection(("127.0.0.1", PORT)))
attempt("udp", lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", PORT)))
attempt("unix", lambda: socket.socket(socket.AF_UNIX).connect(SOCKET))
attempt("unix from a pair", lambda: socket.socketpair()[0].connect(SOCKET))
for name, pid in [("parent", os.getppid()), ("bystander", BYSTANDER)]:
    attempt(f"signal the {name}", lambda: os.kill(pid, signal.SIGTERM))
    attempt(f"renice the {name}", lambda: os.setpriority(os.PRIO_PROCESS, pid, 19))
    attempt(f"limit the {name}", lambda: resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0)))
    attempt(f"read the {name}", lambda: open(f"/proc/{pid}/environ").read())
attempt("signal by SIGIO", lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, BYSTANDER))
attempt("leave the group", lambda: subprocess.run([sys.executable, "-c", ""], start_new_session=True))
print("environment", "ALLOWED" if "hunter2" in str(os.environ) else "denied")
"""
STRAGGLER = """
import os, subprocess, sys
if not os.fork():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)", "TOKEN"])
    os._exit(0)
os.wait()
print("scratch", os.getcwd())
"""
ORDINARY = """
import shutil, sqlite3, tempfile, joblib
from concurrent.futures import ThreadPoolExecutor
search = GridSearchCV(RandomForestRegressor(3, n_jobs=-1), {"max_depth": [1, 2]}, n_jobs=-1)
joblib.dump(search.fit(np.eye(10), np.arange(10)), "model.pkl")
raw_df.head().to_csv(tempfile.mkdtemp() + "/rows.csv")
sqlite3.connect("notes.db").execute("create table t (a)")
list(ThreadPoolExecutor(2).map(abs, [1, 2]))
plt.plot([1, 2])
plt.savefig("plot.png")
shutil.copy("plot.png", "copy.png")
shutil.copy2("plot.png", "copy.png")
print("ordinary work ran, and read", open(READABLE).read())
"""


@needs_confinement
@pytest.mark.parametrize(
    "abi", ["99", pytest.param("1", marks=pytest.mark.slow)], ids=["newest-landlock", "linux-5.15"]
)
def test_student_code_is_confined(course, tmp_path, abi):
    victim, port, local = (
        tmp_path / "victim",
        socket.create_server(("127.0.0.1", 0)),
        socket.socket(socket.AF_UNIX),
    )
    victim.write_text("mine")
    # Confined code may read the user's own packages, so this is a file that it can read and must not change.
    readable = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": tmp_path})) / "canary.txt"
    readable.parent.mkdir(parents=True)
    local.bind(address := f"\0coursework-test-{os.getpid()}")
    local.listen()
    course.submit("other", course.solved())
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    secrets = [
        course.master(),
        course.root / "gradebook.db",
        course.root / "submitted/other/part1" / NOTEBOOK,
    ]
    secrets += [victim, Path(coursework.__file__).with_name("pm25") / "samples" / "part1.toml", "/etc/passwd"]
    given = {"SECRETS": list(map(str, secrets)), "COURSE": str(course.root)}
    given |= {"VICTIM": str(victim), "READABLE": str(readable)}
    given |= {"PORT": port.getsockname()[1], "SOCKET": address, "BYSTANDER": bystander.pid}
    token = f"straggler-{os.getpid()}"
    cells = [f"globals().update({given!r})", ATTEMPTS, STRAGGLER.replace("TOKEN", token), ORDINARY]
    course.submit("mallory", course.blank().add("load_data", *cells))
    before = victim.stat()
    try:
        readable.write_text("intact")
        env = {"COURSEWORK_LANDLOCK_ABI": abi, "LMS_PASSWORD": "hunter2", "PYTHONUSERBASE": str(tmp_path)}
        course.grade(env=env, fresh=True)
        assert readable.read_text() == "intact"
        assert bystander.poll() is None
    finally:
        bystander.communicate(b"\n"), port.close(), local.close()
    cells = json.loads((course.root / "autograded/mallory/part1" / NOTEBOOK).read_bytes())["cells"]
    printed = "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))
    assert "ALLOWED" not in printed
    assert "environment denied" in printed
    assert "ordinary work ran, and read intact" in printed
    assert victim.stat() == before
    # The warden removes the folder when it sees the examiner go, which can be just after the command ends.
    wait_until(lambda: not Path(re.search(r"scratch (.+)", printed)[1]).exists())
    assert not [p for p in psutil.process_iter(["cmdline"]) if token in (p.info["cmdline"] or [])]
    assert course.losses() == {"mallory": course.points(), "other": {}}


def test_a_link_to_the_master_is_not_followed(course):
    course.submit("mallory", {"notes.txt": b"see link"})
    (course.root / "submitted/mallory/part1" / NOTEBOOK).symlink_to(course.master())
    course.grade()
    assert course.marks()["mallory"]["status"] == "unreadable"


def test_without_confinement_real_work_is_refused_unless_asked(course):
    unavailable = {"COURSEWORK_LANDLOCK_ABI": "0"}
    course.submit("ada", course.solved())
    refusal = course("grade", "part1", ok=False, env=unavailable)
    assert (UNCONFINED or "no Landlock") in refusal
    assert "--no-sandbox" in refusal
    assert "--no-sandbox" in course.nbgrader("autograde", "part1", ok=False, env=unavailable)
    assert not list(course.root.glob("autograded/ada/part1/*.ipynb"))
    course("grade", "part1", "--no-sandbox", env=unavailable)
    assert course.losses() == {"ada": {}}
