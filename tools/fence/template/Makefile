# `make` builds build/{{name}}, one stage at a time. `make FENCE_FLAGS=--headless` builds it without a window.
PROGRAM := {{name}}
include fence.mk

.PHONY: run test clean

run: $(FENCE_BUILD)/$(PROGRAM)
	$<

test:
	$(FENCE_BIN)fence test

clean:
	rm -rf $(FENCE_BUILD)
