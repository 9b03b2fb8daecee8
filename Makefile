.PHONY: build demo test lint

build:
	go build -o bin/tfhatch ./cmd/tfhatch

demo: build
	scripts/with-tools demo bin/tfhatch demo

# The end-to-end tests mostly wait, so more of them run at once than there are cores.
# TFHATCH_TEST_STRICT makes a missing tool a failure instead of a skip.
test:
	TFHATCH_TEST_STRICT=1 scripts/with-tools test go test -count=1 -parallel 6 -timeout 28m $(TESTFLAGS) ./...

lint:
	scripts/with-tools lint golangci-lint run ./...
