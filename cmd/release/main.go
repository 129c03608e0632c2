// Command release builds guardian's archives and Linux packages. Run it in the
// repository's root:
//
//	go run ./cmd/release [-version v1.2.3] [-out dist] [linux/amd64 ...]
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// nfpm is run at this version, outside go.mod, so that it is no dependency of the product.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

var (
	allTargets  = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	versionForm = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)
)

type release struct {
	version string
	time    time.Time // of the commit, so that the same commit gives the same bytes
	root    string    // the repository
	out     string
	stage   string // holds what all targets share, and the binary of the one at hand
	made    []string
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "the version, such as v1.2.3 (default: the commit's tag, or a snapshot's)")
	flag.StringVar(&r.out, "out", "dist", "the folder for the results")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := r.build(targets); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) build(targets []string) (err error) {
	if err := r.prepare(targets); err != nil {
		return err
	}
	r.stage, err = os.MkdirTemp("", "guardian-release-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.stage)) }()
	if err := r.stageShared(); err != nil {
		return err
	}
	for _, target := range targets {
		system, arch, _ := strings.Cut(target, "/")
		if err := r.buildTarget(system, arch); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return r.writeChecksums()
}

func (r *release) prepare(targets []string) (err error) {
	for _, target := range targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("%q is no target: choose among %s", target, strings.Join(allTargets, " "))
		}
	}
	if _, err := os.Stat("cmd/release/nfpm.yaml"); err != nil {
		return errors.New("run this in the repository's root")
	}
	r.time = time.Now().UTC().Truncate(time.Second)
	if seconds, err := strconv.ParseInt(git("log", "-1", "--format=%ct"), 10, 64); err == nil {
		r.time = time.Unix(seconds, 0).UTC()
	}
	if r.version == "" {
		r.version = git("describe", "--tags", "--exact-match", "--match", "v*")
	}
	if r.version == "" {
		r.version = "v0.0.0-" + r.time.Format("20060102150405")
	}
	if !versionForm.MatchString(r.version) {
		return fmt.Errorf("the version %q is not like v1.2.3 or v1.2.3-rc.1", r.version)
	}
	var errs [2]error
	r.root, errs[0] = os.Getwd()
	r.out, errs[1] = filepath.Abs(r.out)
	return errors.Join(errs[0], errs[1], os.MkdirAll(r.out, 0o755))
}

// git returns nothing outside a clone.
func git(args ...string) string {
	output, _ := exec.Command("git", args...).Output()
	return strings.TrimSpace(string(output))
}

func run(dir string, env []string, program string, args ...string) ([]byte, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return output, nil
}

func (r *release) compile(output string, env []string, flags ...string) error {
	args := slices.Concat([]string{"build", "-trimpath", "-ldflags=-s -w -X main.version=" + r.version, "-o", output}, flags, []string{"./cmd/guardian"})
	_, err := run(r.root, append(env, "CGO_ENABLED=0"), "go", args...)
	return err
}

func (r *release) buildTarget(system, arch string) error {
	binary := "guardian"
	if system == "windows" {
		binary += ".exe"
	}
	if err := r.compile(filepath.Join(r.stage, binary), []string{"GOOS=" + system, "GOARCH=" + arch}); err != nil {
		return err
	}
	name := fmt.Sprintf("guardian_%s_%s_%s", r.version[1:], system, arch)
	members := []string{binary, "README.md", "docs", "completions"}
	switch system {
	case "windows":
		return r.archive(name, ".zip", members, writeZip)
	case "darwin":
		return r.archive(name, ".tar.gz", append(members, "man"), writeTar)
	}
	if err := r.archive(name, ".tar.gz", append(members, "man", "apparmor"), writeTar); err != nil {
		return err
	}
	return errors.Join(r.linuxPackage(name+".deb", arch), r.linuxPackage(name+".rpm", arch))
}

func (r *release) linuxPackage(name, arch string) error {
	env := []string{"VERSION=" + r.version, "ARCH=" + arch, fmt.Sprint("SOURCE_DATE_EPOCH=", r.time.Unix())}
	_, err := run(r.stage, env, "go", "run", nfpm, "package", "--config", "release/nfpm.yaml", "--target", r.result(name))
	return err
}

// result notes a file that is about to be made, and returns its path.
func (r *release) result(name string) string {
	fmt.Println(name)
	r.made = append(r.made, name)
	return filepath.Join(r.out, name)
}

func (r *release) writeChecksums() error {
	var sums []byte
	for _, name := range r.made {
		content, err := os.ReadFile(filepath.Join(r.out, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(r.result("SHA256SUMS"), sums, 0o644)
}
