import cv2
import numpy as np
import pytest
from saliency_scenes import FRAME_NS, SCREEN, counting_video, ground, number_of, peak, sample_frames, with_disc

from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import InputError
from ambient_gaze.files.stimulus import Stimulus
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.saliency.faces import FaceFinder
from ambient_gaze.saliency.placement import place, window_box
from ambient_gaze.saliency.settings import SaliencySettings, StimulusSettings
from ambient_gaze.saliency.stage import SaliencyStage

both_models = pytest.mark.parametrize("model", ["thesis", "sharp"])


def maps_of(images, model="sharp", **settings):
    stage = SaliencyStage(SaliencySettings(**{"saliency_model": model, "saliency_faces": False, **settings}))
    return [stage.process(ScreenImage(n * FRAME_NS, image)).values for n, image in enumerate(images)]


@pytest.mark.parametrize(("method", "shape"), [("fused", (36, 64)), ("saliency_gp", (18, 32))])
def test_the_model_follows_the_method(method, shape):
    (values,) = maps_of([with_disc(ground(), 0.3, 0.6)], "auto", method=method)
    assert (values.shape, values.dtype) == (shape, np.float32)
    assert 0 <= values.min() < values.max() <= 1


@both_models
@pytest.mark.parametrize("background", [ground(), ground(1920, 1080), ground(600, 800), 0 * ground()])
def test_the_peak_is_on_the_object(model, background):
    assert peak(maps_of([with_disc(background, 0.2, 0.7)], model)[0]) == pytest.approx((0.2, 0.7), abs=0.04)


@both_models
@pytest.mark.parametrize(
    ("window", "expected"), [("", (0.125 + 0.75 * 0.25, 0.3)), ("800x600+1000+100", (1200 / 1920, 280 / 1080))]
)
def test_bars_and_windows_map_to_the_right_point_and_draw_nothing(model, window, expected):
    image = place(with_disc(ground(400, 300), 0.25, 0.3), SCREEN, window_box(window, SCREEN), 640)
    (values,) = maps_of([image], model)
    assert peak(values) == pytest.approx(expected, abs=0.03)
    assert not values[:, : values.shape[1] // 10].any()


def test_a_sky_is_not_taken_for_a_bar():
    sky = np.linspace((235, 200, 165), (240, 228, 215), 360)[:, None].repeat(640, 1).astype(np.uint8)
    assert peak(maps_of([with_disc(sky, 0.6, 0.22)])[0]) == pytest.approx((0.6, 0.22), abs=0.03)


@both_models
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (900, 3, 3), (90, 160), (37, 53, 3)])
def test_any_image_gives_a_valid_map(model, shape):
    images = np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8)
    for values in maps_of(images, model, saliency_faces=True):
        assert values.min() >= 0 and values.max() <= 1


@both_models
def test_a_blank_screen_gives_zeros_at_once(model):
    noise = np.random.default_rng(0).integers(100, 104, (360, 640, 3), np.uint8)
    shown, blank = maps_of([with_disc(0 * ground() + 100, 0.5, 0.5), noise], model)
    assert shown.any() and not blank.any()


def test_a_static_screen_is_analysed_once_despite_noise_and_a_blinking_caret():
    stage, image = SaliencyStage(SaliencySettings(saliency_faces=False)), with_disc(ground(), 0.3, 0.3)
    first, analysis = stage.process(ScreenImage(0, image)), stage.analysis
    for n in range(1, 20):
        noisy = cv2.add(image, np.random.default_rng(n).integers(0, 6, image.shape, np.uint8))
        noisy[200:207, 400] = 255 * (n % 2)
        assert np.array_equal(stage.process(ScreenImage(n * FRAME_NS, noisy)).values, first.values)
    assert stage.analysis is analysis


def test_a_cut_fades_in_over_the_thesiss_six_frames():
    old, new = with_disc(ground(), 0.2, 0.5), with_disc(ground() // 3, 0.8, 0.5)
    maps, (alone,) = maps_of([old] * 6 + [new] * 6, "thesis"), maps_of([new], "thesis")
    for frames in range(1, 7):
        assert maps[5 + frames] == pytest.approx((frames * alone + (6 - frames) * maps[0]) / 6, abs=1e-5)


@both_models
def test_what_moves_wins_until_it_stops(model):
    images = [with_disc(with_disc(ground(), 0.65, 0.5), 0.2 + 0.005 * n, 0.5) for n in range(10)]
    maps = maps_of(images + images[-1:] * 20, model)
    assert peak(maps[9]) == pytest.approx((0.24, 0.5), abs=0.05)
    assert maps[-1] == pytest.approx(maps_of(images[-1:], model)[0])


def test_time_may_jump_back_and_the_resolution_change():
    stage = SaliencyStage(SaliencySettings(saliency_faces=False))
    for stamp_ns, size, x in [(10**10, (640, 360), 0.2), (0, (640, 360), 0.8), (FRAME_NS, (400, 300), 0.4)]:
        values = stage.process(ScreenImage(stamp_ns, with_disc(ground(*size), x, 0.5))).values
        assert peak(values) == pytest.approx((x, 0.5), abs=0.04)


@pytest.fixture(scope="module")
def heads():
    """Square cuts around the sample's face, turned in several ways; the face fills about half of each."""
    finder, cuts = FaceFinder(SaliencySettings()), []
    for frame in sample_frames(0, 60, 120, 180):
        face = max(finder.find(frame, afresh=True), key=lambda face: face.score)
        cuts.append(cv2.getRectSubPix(frame, (int(2 * face.size_px),) * 2, face.centre_px))
    return cuts


def test_many_small_and_tilted_faces_are_each_found_once(heads):
    image, centres = ground(), [(60 + 104 * (n % 6), 90 + 170 * (n // 6)) for n in range(12)]
    for n, (x, y) in enumerate(centres):
        side = (40, 56, 90)[n % 3]  # faces from 1/32 of the picture's width
        head = cv2.resize(heads[n % 4], (side, side), interpolation=cv2.INTER_AREA)
        tilt = cv2.getRotationMatrix2D((side / 2, side / 2), (-25, 0, 0, 25)[n % 4], 1)
        head = cv2.warpAffine(head, tilt, (side, side), borderMode=cv2.BORDER_REPLICATE)
        image[y - side // 2 : y + side // 2, x - side // 2 : x + side // 2] = head
    finder = FaceFinder(SaliencySettings())
    for afresh in [True] + 14 * [False]:
        found = np.array([face.centre_px for face in finder.find(image, afresh)])
        smallest, *larger = (np.linalg.norm(found[:, None] - centres, axis=2) < 10).sum(0).reshape(4, 3).T
        assert np.all(np.equal(larger, 1)) and smallest.max() == 1 and smallest.sum() >= 3


@both_models
def test_a_face_adds_a_peak(model, heads):
    image = with_disc(ground(), 0.25, 0.5)
    image[80:200, 420:540] = cv2.resize(heads[0], (120, 120))
    (without,), (values,) = maps_of([image], model), maps_of([image], model, saliency_faces=True)
    added = values / values.sum() - without / without.sum()
    assert peak(added) == pytest.approx((0.75, 140 / 360), abs=0.05)
    assert added.clip(0).sum() > 0.1


def test_a_moving_face_leaves_no_trail(heads):
    finder = FaceFinder(SaliencySettings())
    for step in range(8):
        image = ground()
        image[100:220, 100 + 25 * step : 220 + 25 * step] = cv2.resize(heads[0], (120, 120))
        (face,) = finder.find(image, afresh=step == 0)
        assert face.centre_px == pytest.approx((160 + 25 * step, 160), abs=10)


@pytest.mark.parametrize("rate_hz", [10, 24, 60])
def test_a_stimulus_of_any_frame_rate_keeps_step(tmp_path, rate_hz):
    stimulus = Stimulus(StimulusSettings(stimulus=counting_video(tmp_path / "v.mkv", 20, rate_hz)), SCREEN)
    for frame in [*range(10), 2]:  # a camera at 30 Hz, whose file then loops
        shown = stimulus.at(frame * 10**9 // 30, 5 + frame)
        assert (shown.stamp_ns, number_of(shown.image)) == (5 + frame, frame * rate_hz // 30)


def test_a_stimulus_ends_with_one_black_screen(tmp_path):
    stimulus = Stimulus(StimulusSettings(stimulus=counting_video(tmp_path / "v.mkv", 3, 10)), SCREEN)
    last, black, after = (stimulus.at(elapsed_ms * 10**6, 1) for elapsed_ms in (290, 310, 350))
    assert number_of(last.image) == 2 and not black.image.any() and after is None


@pytest.mark.parametrize(
    ("size", "screen", "box"),
    [
        ((400, 300), SCREEN, (80, 0, 480, 360)),
        ((240, 100), SCREEN, (0, 46, 640, 267)),
        ((160, 90), Screen(1080, 1920, 0.3, 0.53), (0, 219, 360, 202)),
    ],
)
def test_a_picture_is_fitted_unstretched(size, screen, box):
    image = place(np.full(size[::-1], 255, np.uint8), screen, window_box("", screen), 640)
    assert cv2.boundingRect(image[..., 0]) == pytest.approx(box, abs=1)


def test_bad_stimulus_settings_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="stimulus_window"):
        StimulusSettings.checked({"stimulus_window": "800,600"})
    with pytest.raises(InputError, match="off the 1920x1080 screen"):
        Stimulus(StimulusSettings(stimulus_window="800x600+1200+0"), SCREEN)
    with pytest.raises(InputError, match="needs a screen"):
        Stimulus(StimulusSettings(stimulus=counting_video(tmp_path / "v.mkv", 1, 10)), None)
