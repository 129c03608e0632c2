package screen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// containerFolder stands for a container's working folder, which its image sets.
const containerFolder = "/WORKDIR/APP"

func (c *check) ssh(k call) string {
	syntax := argv.Syntax{Valued: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", Ordered: true}
	command := syntax.Parse(syntax.Parse(k.args).From(1)).Operands // options may follow the host
	s := k.Elsewhere(&shell.Machine{}, remoteHome)
	if len(command) == 0 {
		return c.commandLine(s, k.stdin, "")
	}
	return c.commandLine(s, strings.Join(command, " "), k.stdin)
}

// ansible judges an ad hoc task: a command for each host, or a module that removes something.
func (c *check) ansible(k call) string {
	a := gnu("-a -m -i -e -l -u --args --module-name").Parse(k.args)
	task, module := a.Value("-a --args"), path.Ext("."+a.Value("-m --module-name"))
	switch {
	case a.Has("-C --check --list-hosts"):
	case shell.In(module, ". .shell .command .raw"):
		return c.commandLine(k.Elsewhere(&shell.Machine{}, remoteHome), task, "")
	case strings.Contains(task, "state=absent") && !strings.Contains(task, "=/tmp/"):
		c.report(k.Scope, rules.Destructive, "ansible with state=absent")
	}
	return unknownOutput
}

// kubectlVerbs are kubectl's own, which package rules judges.
const kubectlVerbs = "get describe create apply delete edit patch replace label annotate logs attach cp port-forward wait top explain " +
	"config auth rollout scale expose set diff drain cordon uncordon taint events kustomize help krew"

func (c *check) kubectl(k call) string {
	a := argv.Syntax{Valued: "-n -c --namespace --container --context --kubeconfig"}.Parse(k.args)
	if !slices.ContainsFunc(a.Operands[:min(len(a.Operands), 3)], func(word string) bool { return shell.In(word, "exec run debug rsh") }) {
		if len(a.Operands) > 1 && !a.MaybeValue(0) && !shell.In(a.Operand(0), kubectlVerbs) { // a plugin
			plugin := k.name + "-" + a.Operand(0)
			return c.general(call{k.Scope, plugin, k.args, k.stdin}, k.name) + unknownOutput
		}
		return unknownOutput
	}
	command := a.From(2)
	if a.Dashes >= 0 {
		command = a.From(a.Dashes)
	}
	machine := &shell.Machine{Container: true, Disposable: a.Operand(0) == "run"}
	return c.inner(k.Elsewhere(machine, containerFolder), command, k.stdin)
}

const (
	dockerVerbs   = "compose container image exec run"
	dockerGlobals = "-H -c -l -f -p --host --context --config --log-level --file --project-name --project-directory --env-file --profile"
	dockerValued  = "-e -u -w -v -p -l -h -m -a -c --env --env-file --user --workdir --volume --mount --publish --label --name --network --net " +
		"--entrypoint --platform --memory --cpus --hostname --add-host --cap-add --cap-drop --device --restart --pull --gpus --shm-size " +
		"--tmpfs --ulimit --security-opt --volumes-from --link --pid --ipc --index --log-driver --log-opt --dns --expose --health-cmd"
)

func (c *check) docker(k call) string {
	globals := argv.Syntax{Valued: dockerGlobals, Ordered: true}
	a := globals.Subcommand(k.args, dockerVerbs)
	compose := strings.HasSuffix(k.name, "compose") || a.Operand(0) == "compose"
	if shell.In(a.Operand(0), "compose container image") {
		a = globals.Subcommand(a.From(1), dockerVerbs)
	}
	switch verb := a.Operand(0); verb {
	case "exec", "run":
		return c.eachReading(k.Scope, argv.Syntax{Valued: dockerValued}.Readings(a.From(1)), 1, func(a argv.Args) string {
			return c.inContainer(k, a, verb == "run" && !compose)
		})
	case "config", "convert":
		if compose {
			return c.composeConfig(k)
		}
	case "ps", "ls", "list", "images":
		if !compose && !gnu("").Parse(a.From(1)).Has("-f --filter -l --latest") && !slices.ContainsFunc(a.From(1), isName) {
			return shell.Star + "\n"
		}
	case "rm", "rmi", "kill", "stop":
		if slices.Contains(a.From(1), shell.Star) {
			c.report(k.Scope, rules.Prune, k.name+" "+verb+" of everything listed")
		}
	}
	return unknownOutput
}

func isName(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "{{") }

func (c *check) inContainer(k call, a argv.Args, fresh bool) string {
	machine := &shell.Machine{Container: true, Disposable: fresh}
	for _, volume := range a.Values("-v --volume --mount") {
		source, inside := mountEnds(volume)
		if strings.ContainsAny(source, `/\.`) {
			machine.Binds = append(machine.Binds, shell.Bind{Local: c.real(k.Scope, source), Inside: path.Clean(inside)})
		} else if source != "" {
			machine.Disposable = false // a named volume outlives the container
		}
	}
	command := a.From(1)
	if entry := a.Value("--entrypoint"); entry != "" {
		command = append([]string{entry}, command...)
	}
	s := k.Elsewhere(machine, cmp.Or(a.Value("-w --workdir"), containerFolder))
	assignments(s, a.Values("-e --env"))
	return c.inner(s, command, k.stdin)
}

// mountEnds reads the value of -v or --mount. A read-only one has no source.
func mountEnds(volume string) (source, inside string) {
	if !strings.Contains(volume, "=") {
		letter := drive(volume)
		parts := append(strings.Split(volume[len(letter):], ":"), "", "")
		if parts[1] == "" || parts[2] == "ro" {
			return "", ""
		}
		return letter + parts[0], parts[1]
	}
	for field := range strings.SplitSeq(volume, ",") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "src", "source":
			source = value
		case "dst", "target", "destination":
			inside = value
		case "ro", "readonly":
			return "", ""
		}
	}
	return source, inside
}
