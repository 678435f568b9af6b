MODULES     := . asm/gen bench pebblefilter
LIBRARY     := ./kernel ./pleat/... ./internal/...
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
FUZZTIME    ?= 1m

# $(call each,COMMAND) runs a command in every module.
each = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: test test-modules lint generate generated race purego cross avx512 plugin words install-check fuzz bench

test:
	go test ./...

test-modules:
	cd bench && go test ./...
	cd pebblefilter && go test ./...

lint:
	@test -z "$$(gofmt -l .)" || { gofmt -d .; exit 1; }
	$(call each,go vet ./... && go run $(STATICCHECK) ./... && go mod tidy -diff)
	go vet -tags purego ./... && go run $(STATICCHECK) -tags purego ./...
	GOARCH=arm64 go vet ./...

generate:
	go generate ./...

# Fails if the assembly is not what the generators give.
generated:
	@before=$$(cksum <kernel/kernel_amd64.s) && go generate ./... && \
	test "$$before" = "$$(cksum <kernel/kernel_amd64.s)" || { echo "kernel/kernel_amd64.s was stale" >&2; exit 1; }

race:
	go test -race -short ./...

purego:
	go test -tags purego -short ./...

# Needs Debian's qemu-user. Haswell takes the AVX2 kernels, and Nehalem the pure-Go ones.
cross:
	GOARCH=arm64 go test -short -exec qemu-aarch64 $(LIBRARY)
	GOARCH=arm64 go test -short -exec 'qemu-aarch64 -cpu neoverse-n1' $(LIBRARY)
	GOARCH=s390x go test -short -exec qemu-s390x $(LIBRARY)
	CGO_ENABLED=0 go test -short -exec 'qemu-x86_64 -cpu Haswell' $(LIBRARY)
	CGO_ENABLED=0 go test -short -exec 'qemu-x86_64 -cpu Nehalem' $(LIBRARY)
	GOARCH=386 go test -short $(LIBRARY)
	set -e; for target in windows/amd64 windows/arm64 darwin/amd64 darwin/arm64 js/wasm wasip1/wasm linux/arm linux/riscv64; do \
		GOOS=$${target%/*} GOARCH=$${target#*/} go vet ./...; done

# Tests the AVX-512 kernels on a CPU that lacks them. Needs the packages that .ci/bochs names.
avx512: BOCHS = CGO_ENABLED=0 BOCHS_TIMEOUT=1500 go test -short -timeout 0 -exec $(CURDIR)/.ci/bochs
avx512:
	$(BOCHS) -v -run HashAll/avx512 ./kernel | grep 'PASS: TestHashAll/avx512' # not skipped
	$(BOCHS) -run /avx512 ./kernel
	$(BOCHS) -run '(Vectors|Golden|TestMap$$|KeyTypes|Alignment|Tracer)/avx512' ./pleat/...

# A plugin reaches its globals through a register that other builds leave free.
plugin:
	dir=$$(mktemp -d) && trap 'rm -rf $$dir' EXIT && \
	go build -buildmode=plugin -o $$dir/check.so ./internal/plugincheck && go run ./internal/plugincheck $$dir/check.so

# Needs Debian's wamerican-insane.
words: WORDS = /usr/share/dict/american-english-insane
words:
	dir=$$(mktemp -d) && trap 'rm -rf $$dir' EXIT && go run ./cmd/pleat build -o $$dir/words.pleat $(WORDS) && \
	go run ./cmd/pleat query $$dir/words.pleat $(WORDS) | cmp - $(WORDS)

install-check:
	.ci/install-check

fuzz: FUZZ = -fuzztime $(FUZZTIME) -fuzzminimizetime 5x
fuzz:
	go test ./pleat -run '^$$' $(FUZZ) -fuzz FuzzLoad
	go test ./pleat/rocksdb -run '^$$' $(FUZZ) -fuzz FuzzMayContain
	go test ./pleat/rocksdb -run '^$$' $(FUZZ) -fuzz FuzzBuild

bench:
	go run -C bench . $(BENCH)
