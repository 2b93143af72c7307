# Each target sets up what it needs, once, in a virtual environment of its own.
PYTHON ?= python3
SOURCE ?= sim

ifdef ROS_DISTRO
VENV := .venv-$(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
BASE := requirements/own-ros.txt
else
VENV := .venv
BASE := requirements/ros-wheels.txt
endif

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements/pinned.txt -r $(BASE)

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# Through the environment, so that the shell never reads a file's name as code.
export DEMO_SOURCE := $(value SOURCE)
unexport SOURCE

.PHONY: demo test test-jazzy lint bench docs model teacher

demo: $(VENV)/runtime
	@$(BIN)/offroad-perception run demo "source:=$$DEMO_SOURCE" open_browser:=true $(ARGS)

# A sourced ROS brings pytest plugins that fail to load under a newer pytest.
test: $(VENV)/checks
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -p xdist.plugin -p pytest_timeout --timeout 600 -n 2 --dist loadfile $(ARGS)

# The main job from a built wheel, away from this folder, on Jazzy's versions and without torch.
JAZZY_PYTHON ?= python3.12
JAZZY := env -u PYTHONPATH "$(CURDIR)/.venv-wheel/bin/python" -m
JAZZY_INSTALL := $(JAZZY) pip install --quiet --no-compile -c requirements/pinned.txt -r requirements/jazzy.txt
JAZZY_TESTS := drive_arrives or encodings or segment_numbers or 4k or names_the_extra \
	or takes_a_bag or recordings or calibration_files

test-jazzy: .venv-wheel/ready
	$(JAZZY) build --quiet --no-isolation -o .venv-wheel
	$(JAZZY) pip uninstall --quiet --yes offroad_perception
	$(JAZZY_INSTALL) .venv-wheel/*.whl
	away=$$(mktemp -d) && trap 'rm -r "$$away"' EXIT && cp -r test pyproject.toml "$$away" && cd "$$away" && \
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 OMP_NUM_THREADS=1 $(JAZZY) pytest -q -p pytest_timeout --timeout 300 \
		test/ros/test_pipeline.py test/ros/test_encodings.py test/cli/test_offline.py test/sources \
		test/terrain/test_calibration_files.py -k '$(JAZZY_TESTS)'

.venv-wheel/ready: requirements/jazzy.txt requirements/ros-wheels.txt requirements/pinned.txt
	$(JAZZY_PYTHON) -m venv .venv-wheel
	touch .venv-wheel/COLCON_IGNORE
	grep '^ros-' requirements/ros-wheels.txt > .venv-wheel/ros.txt
	$(JAZZY_INSTALL) -r .venv-wheel/ros.txt
	touch $@

lint: $(VENV)/checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy offroad_perception
	$(BIN)/lint-imports

bench: $(VENV)/checks
	$(BIN)/python -m benchmarks.pipeline
	$(BIN)/python -m benchmarks.segmentation
	$(BIN)/python -m benchmarks.verbs

# The shipped weights, into runs/. OFFROAD_DATA is the folder that docs/benchmarks.md describes.
TRAIN = $(BIN)/offroad-perception train "$$OFFROAD_DATA/ycor" --objects "$$OFFROAD_DATA/coco_objects/instances.json"

model: $(VENV)/checks
	$(TRAIN) --recipe shipped --teacher models/teacher -o runs/offroad

teacher: $(VENV)/checks
	$(TRAIN) --recipe teacher -o runs/teacher

docs: $(VENV)/runtime
	$(BIN)/python docs/make_reference.py

$(VENV)/runtime: setup.py $(BASE) requirements/pinned.txt
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(INSTALL) -e .
	touch $@

$(VENV)/checks: $(VENV)/runtime requirements/checks.txt
	$(INSTALL) -r requirements/checks.txt -e '.[torch,distill]'
	touch $@
