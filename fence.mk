# Rules that take a Ludic program through each of Fence's stages, for GNU make 4.
#
#   build/NAME.ast  ->  .placed  ->  .framed  ->  .ll  ->  build/NAME
#
# `make build/NAME` starts from NAME.ludic, or else from NAME/main.ludic. Set these before the include:
#
#   PROGRAM      the name under which to build the entry of the package here
#   FENCE_FLAGS  build options, such as --headless or --debug
#   FENCE_BUILD  the folder for all that is made (default: build)
#   FENCE_BIN    the tools' folder, with a last slash (default: they are on PATH)
#
# Each tool writes its output whole or not at all, and fence-parse lists all that it read in NAME.ast.d.

FENCE_BUILD ?= build
FENCE_FLAGS ?=
FENCE_BIN ?=

fence_quote = '$(subst ','\'',$(1))'
fence_tool = $(call fence_quote,$(FENCE_BIN)$(1))
fence_target = $(call fence_quote,$@)
fence_source = $(call fence_quote,$<)
fence_in_out = $(fence_source) -o $(fence_target)

define fence_parse
@mkdir -p "$$(dirname $(fence_target))"
$(call fence_tool,fence-parse) $(1) $(FENCE_FLAGS) --depfile $(fence_target).d -o $(fence_target)
endef

.DELETE_ON_ERROR:
.PRECIOUS: $(addprefix $(FENCE_BUILD)/%.,ast placed framed ll)
.PHONY: fence-always

# The first rule is the default goal, which should stay the includer's choice.
fence_goal := $(.DEFAULT_GOAL)

ifdef PROGRAM
fence_goal := $(or $(fence_goal),$(FENCE_BUILD)/$(PROGRAM))
$(FENCE_BUILD)/$(PROGRAM).ast: $(FENCE_BUILD)/fence.flags
	$(call fence_parse,.)
endif

$(FENCE_BUILD)/%.ast: %.ludic $(FENCE_BUILD)/fence.flags
	$(call fence_parse,$(fence_source))

$(FENCE_BUILD)/%.ast: %/main.ludic $(FENCE_BUILD)/fence.flags
	$(call fence_parse,$(fence_source))

$(FENCE_BUILD)/%.placed: $(FENCE_BUILD)/%.ast
	$(call fence_tool,fence-escape) $(fence_in_out)

$(FENCE_BUILD)/%.framed: $(FENCE_BUILD)/%.placed
	$(call fence_tool,fence-frame) $(fence_in_out)

$(FENCE_BUILD)/%.ll: $(FENCE_BUILD)/%.framed
	$(call fence_tool,fence-emit) $(fence_in_out)

$(FENCE_BUILD)/%: $(FENCE_BUILD)/%.ll
	$(call fence_tool,fence) link $(fence_in_out)

# Other flags or other tools make everything stale.
fence_tools := $(shell command -v $(call fence_tool,fence-parse))
fence_setup := $(strip $(FENCE_FLAGS) $(fence_tools))
ifneq ($(fence_setup),$(shell cat $(FENCE_BUILD)/fence.flags 2>/dev/null))
$(FENCE_BUILD)/fence.flags: fence-always
endif
$(FENCE_BUILD)/fence.flags: $(wildcard $(fence_tools))
	@mkdir -p $(FENCE_BUILD) && printf '%s\n' $(call fence_quote,$(fence_setup)) > $@

-include $(shell find $(FENCE_BUILD) -name '*.ast.d' 2>/dev/null | sed 's/ /\\ /g')

.DEFAULT_GOAL := $(fence_goal)
