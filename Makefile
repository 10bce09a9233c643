PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
STAMP := $(VENV)/.installed
ROS := $(if $(AMENT_PREFIX_PATH),the sourced ROS $(or $(ROS_DISTRO),installation),the ROS wheels)
# The folders are listed so that a deleted file counts as a change.
INPUTS := pyproject.toml setup.py package.xml CMakeLists.txt msg srv \
	$(wildcard msg/*.msg srv/*.srv requirements/*.txt)
# Two makes at once must not install over each other.
LOCK := $(if $(shell command -v flock),flock Makefile)

# Inherited from a Python with the ROS wheels, it would keep ours from finding its libraries.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

CONDA := $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))) \
	$(MAMBA_EXE) $(CONDA_EXE))
# Once Gazebo is there, the tests use it.
ifneq ($(wildcard .gazebo/bin/dep),)
export DEP_GAZEBO ?= $(CURDIR)/.gazebo
endif

.PHONY: help gazebo setup install-if-stale demo test bench lint format clean

help:
	@echo "make demo    set up $(VENV) and run the demo"
	@echo "make test    set up $(VENV) and run the tests; ARGS='-k rule' goes to pytest"
	@echo "make bench   run the benchmarks; ARGS='rule latency' picks some"
	@echo "make gazebo  set up .gazebo, with Gazebo and a bin/dep that uses it (3 GB)"
	@echo "make lint    check style, types and layers"
	@echo "make format  reformat the code"
	@echo "make setup   only set up $(VENV)"
	@echo "make clean   remove $(VENV), .gazebo and all that was built"

demo: setup
	$(BIN)/dep demo $(ARGS)

test: setup
	$(BIN)/pytest $(ARGS)

bench: setup
	$(BIN)/python benchmarks $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

clean:
	rm -rf $(VENV) .gazebo build dist *.egg-info dep_controller/*.so
	rm -rf dep_controller/_lib dep_controller/msg dep_controller/srv

gazebo: .gazebo/bin/dep setup
	@echo "Try: .gazebo/bin/dep run --arm gazebo --gui"

# Only Gazebo's own process runs in .gazebo, so its libraries never meet those of ROS.
.gazebo/bin/dep: requirements/gazebo.yml
	@[ -n "$(CONDA)" ] || { echo "Gazebo comes from conda-forge, and no conda client was found." \
		"Install micromamba (https://mamba.readthedocs.io), mamba or conda." >&2; exit 1; }
	@echo "Installing Gazebo in .gazebo. It takes about 3 GB and a few minutes."
	rm -rf .gazebo
	"$(CONDA)" env create --quiet --yes --prefix "$(CURDIR)/.gazebo" --file $<
	install -m 755 dep_controller/sim/gazebo/dep.sh $@

setup:
	@if [ -f $(STAMP) ] && [ "$$(cat $(STAMP))" != "$(ROS)" ]; then \
		echo "$(VENV) was set up with $$(cat $(STAMP)), but this shell would use $(ROS)." >&2; \
		echo "The two do not mix. Use a shell like the first, or run 'make clean'." >&2; \
		exit 1; \
	fi
	@$(LOCK) $(MAKE) --no-print-directory install-if-stale

install-if-stale: $(STAMP)
	@:

# A sourced ROS needs the system's Python packages.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one, as in: make PYTHON=python3.12 demo")'
	$(PYTHON) -m venv $(if $(AMENT_PREFIX_PATH),--system-site-packages) $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --ignore-installed uv

# The stamp is dated before the build, so that an edit made meanwhile still counts. In the default
# editable mode, a clone named dep_controller would hide the package from its parent folder.
$(STAMP): $(INPUTS) | $(BIN)/uv
	@echo "Setting up $(VENV) with $(ROS). Generating the messages takes about a minute."
	@echo "$(ROS)" > $@.new
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--reinstall-package dep_controller \
		--config-settings-package dep_controller:editable_mode=compat --editable '.[ros,dev]'
	@if [ -f dep_controller/_lib/fingerprint ]; then $(BIN)/python -c 'import dep_controller.srv'; \
	else $(BIN)/python -c 'import dep_controller.srv' 2>&1 | sed -n 's/^Module.*Error/Warning/p'; fi
	@# Numba compiles the kernels now, and not at the first start.
	@$(BIN)/python -c 'import dep_controller.experiments.loop'
	@mv $@.new $@
