"""Bundle adjustment, against SciPy and against the noise that the scene was given."""

import tracemalloc

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import lab
from lab.data import camera_scene
from lab.reference.digits import digits
from lab.solvers import Bundle
from lab.solvers.nonlinear.elimination import ELIMINATIONS


def scene_of(cameras, points, **options):
    return camera_scene(cameras, points, np.random.default_rng(0), **options)


def scipys_residual(scene, x):
    """The same model, by way of quaternions."""
    free = 6 * (len(scene.cameras) - 2)
    cameras = np.vstack([scene.cameras[:2], x[:free].reshape(-1, 6)])[scene.seen_by.ravel()]
    points = x[free:].reshape(-1, 3).repeat(scene.seen_by.shape[1], axis=0)
    turn = Rotation.from_quat(np.column_stack([cameras[:, :3], np.ones(len(cameras))]))
    w = turn.apply(points - cameras[:, 3:])
    return (w[:, :2] / w[:, 2:]).ravel() - scene.images.ravel()


def dense(J, x):
    return np.column_stack([np.asarray(J.times(lab.array(e))) for e in np.eye(len(x))])


def test_the_true_scene_leaves_only_the_noise():
    scene = scene_of(7, 500, spread=0.5, noise=0.01, views=3)
    bundle = Bundle(scene.true_cameras, scene.true_points, scene.seen_by, scene.images)
    assert float(bundle.residual(bundle.start).std()) == pytest.approx(0.01, rel=0.05)
    assert set(np.bincount(scene.seen_by.ravel())) <= {213, 214, 215, 216}


def test_the_model_and_its_derivatives_hold_for_turned_cameras():
    scene = scene_of(5, 12, views=3)
    scene.cameras[:, :3] = np.random.default_rng(1).uniform(-0.15, 0.15, (5, 3))
    bundle = Bundle(*scene[:4])
    x, r, J = np.asarray(bundle.start), bundle.residual(bundle.start), bundle.jacobian(bundle.start)
    np.testing.assert_allclose(np.asarray(r), scipys_residual(scene, x), atol=1e-14)
    nudges = 1e-6 * np.eye(len(x))
    slopes = [scipys_residual(scene, x + e) - scipys_residual(scene, x - e) for e in nudges]
    A = dense(J, x)
    np.testing.assert_allclose(A, np.transpose(slopes) / 2e-6, atol=1e-7)
    assert digits(J.project(r), np.asarray(r) @ A) > 14
    assert digits(J.lengths(), np.linalg.norm(A, axis=0)) > 14


@pytest.mark.parametrize("method", ELIMINATIONS)
@pytest.mark.parametrize("fixed", [0, 2])
def test_a_step_solves_the_whole_damped_problem_whoever_sees_what(method, fixed):
    rng, scene = np.random.default_rng(2), scene_of(5, 40, views=3)
    seen_by = rng.permuted(np.tile(np.arange(5), (40, 1)), axis=1)[:, :3]
    seen_by[:15] = 4, 0, 2
    bundle = Bundle(scene.cameras, scene.points, seen_by, scene.images, fixed)
    x, d = bundle.start, rng.uniform(0.01, 0.1, len(bundle.start))
    J, r = bundle.jacobian(x, method), bundle.residual(x)
    A, b = np.vstack([dense(J, x), np.diag(d)]), np.append(-np.asarray(r), 0 * d)
    assert digits(J.step(r, lab.array(d)), np.linalg.lstsq(A, b)[0]) > 10


@pytest.mark.parametrize("method", ["schur", "qr"])
def test_twenty_cameras_and_two_thousand_points_converge_to_the_noise(method):
    bundle = Bundle(*scene_of(20, 2000, noise=0.001)[:4])
    found = bundle.adjust(method)
    r = np.asarray(bundle.residual(found.x))
    assert found.converged
    assert np.sqrt(r @ r / (len(r) - len(found.x))) == pytest.approx(0.001, rel=0.02)


@pytest.mark.parametrize("method", ELIMINATIONS)
def test_the_least_cost_is_scipys(method):
    scene = scene_of(5, 30)
    bundle = Bundle(*scene[:4])
    tight = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-14)
    theirs = least_squares(lambda x: scipys_residual(scene, x), np.asarray(bundle.start), **tight)
    ours = np.asarray(bundle.adjust(method).x)
    assert (scipys_residual(scene, ours) ** 2).sum() / 2 == pytest.approx(theirs.cost, rel=1e-9)
    np.testing.assert_allclose(ours, theirs.x, atol=1e-6)


@pytest.mark.parametrize(("method", "works"), [("qr", True), ("schur", False)])
def test_very_close_cameras_need_qr_in_float32_and_a_stall_is_reported(method, works):
    scene = scene_of(4, 24, spread=1e-5, noise=1e-6)
    wide = Bundle(*scene[:4])
    found = Bundle(scene.cameras, lab.array(scene.points, "float32"), *scene[2:4]).adjust(method)
    error, least = (
        wide.residual(lab.array(x, "float64")).std() for x in (found.x, wide.adjust().x)
    )
    assert found.converged == (error < 1.01 * least) == works


@pytest.mark.parametrize("method", ["schur", "qr"])
def test_memory_grows_in_proportion_to_the_points(method):
    def peak(points):
        scene = scene_of(20, points)
        tracemalloc.start()
        Bundle(*scene[:4]).adjust(method, steps=1)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(300)  # Any compiling happens here.
    assert peak(5000) < 12 * peak(500)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cameras": np.zeros((4, 5))}, "cameras must be rows of 6"),
        ({"points": np.zeros(3)}, "points must be rows of 3"),
        ({"points": np.full((2, 3), np.nan)}, "start is not finite"),
        ({"seen_by": [[0], [1]]}, "two or more cameras"),
        ({"seen_by": [[0, 1], [1, 4]]}, "from 0 to 3"),
        ({"seen_by": [[0, 1], [1, 1]]}, "twice"),
        ({"images": np.zeros((2, 2))}, r"shape \(2, 2, 2\)"),
        ({"fixed": 4}, "fixed must be"),
    ],
)
def test_a_bad_scene_is_explained(change, message):
    names = "cameras", "points", "seen_by", "images"
    good = dict(zip(names, scene_of(4, 2, views=2), strict=False))
    with pytest.raises(ValueError, match=message):
        Bundle(**good | change).adjust()


def test_an_unknown_method_and_impossible_scenes_are_explained():
    with pytest.raises(ValueError, match="choose from schur, qr"):
        Bundle(*scene_of(4, 9)[:4]).adjust("svd")
    with pytest.raises(ValueError, match="views must be"):
        scene_of(3, 9)
    with pytest.raises(ValueError, match="spread above 0"):
        scene_of(4, 9, spread=0)
