package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/hook"
)

// notifyBus has no service folders, so it starts nothing of the real desktop's.
const notifyBus = `<busconfig><type>session</type><listen>%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// notifyDesktop is a notification service on a bus of the test's own.
type notifyDesktop struct{ calls chan string }

func (notifyDesktop) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"body", "body-markup"}, nil
}

func (d notifyDesktop) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	d.calls <- title + "\n" + body
	return 7, nil
}

func (d notifyDesktop) CloseNotification(id uint32) *dbus.Error {
	d.calls <- fmt.Sprint("closed ", id)
	return nil
}

func (d notifyDesktop) expect(t *testing.T, texts ...string) string {
	t.Helper()
	select {
	case call := <-d.calls:
		for _, text := range texts {
			if !strings.Contains(call, text) {
				t.Fatalf("%q is not in %q", text, call)
			}
		}
		return call
	case <-time.After(time.Minute):
		t.Fatalf("the desktop was not told of %q", texts)
		return ""
	}
}

func newNotifyRig(t *testing.T, settings string) (*rig.Rig, notifyDesktop) {
	rig.Need(t, "dbus-daemon")
	r := rig.New(t)
	address := "unix:path=" + r.Path("bus")
	r.Write(r.Home, map[string]string{"bus.xml": fmt.Sprintf(notifyBus, address)})
	r.Start("dbus-daemon", "--nofork", "--config-file", r.Path("bus.xml"))
	var bus *dbus.Conn
	r.Eventually("the bus listens", func() bool { bus, _ = dbus.Connect(address); return bus != nil })
	t.Cleanup(func() { _ = bus.Close() })
	desktop := notifyDesktop{make(chan string, 16)}
	if err := bus.Export(desktop, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"); err != nil {
		t.Fatal(err)
	}
	if _, err := bus.RequestName("org.freedesktop.Notifications", 0); err != nil {
		t.Fatal(err)
	}
	r.Configure(`notify = ["sh", "-c", "cat >>~/events"]` + "\n" + settings)
	return r.Env("DBUS_SESSION_BUS_ADDRESS=" + address), desktop
}

func notifyEvent(r *rig.Rig) (event map[string]string) {
	r.Eventually("the notify command has run", func() bool {
		content, _ := os.ReadFile(r.Path("events"))
		return json.Unmarshal(content, &event) == nil
	})
	return event
}

func TestNotifyOfAHeldDeleteAsText(t *testing.T) {
	t.Parallel()
	r, desktop := newNotifyRig(t, "")
	const name = "<b>$(touch pwned)&\x1b[2J"
	source := r.Dir("work")
	r.Write(source, rig.Numbered(name+"/%d", 5))
	r.Mount(source, "", "--max-files", "2", "--hold-timeout", "2m")
	r.Write(r.Home, map[string]string{"script": `rm -r "$2"; exit $?`})
	rm := r.In(source).Start("bash", r.Path("script"), strings.Repeat("long", 40), name)

	event := notifyEvent(r)
	desktop.expect(t, "holds a command", `&lt;b&gt;$(touch pwned)&amp;\x1b[2J`, "guardian confirm "+event["id"])
	if event["event"] != "held" || event["dir"] != source || event["deadline"] == "" || !strings.Contains(event["command"], "<b>") {
		t.Errorf("the command read %q", event)
	}
	if info, err := os.Stat(r.Path("events")); err != nil || info.Mode().Perm()&0o022 != 0 {
		t.Errorf("the command has the daemon's umask: %v, %v", info, err)
	}
	r.Guardian("deny", event["id"]).OK()
	rm.Wait().Fails()
	desktop.expect(t, "closed 7")
}

func TestNotifyOfAHooksHoldOnceAndWithoutSecrets(t *testing.T) {
	t.Parallel()
	r, desktop := newNotifyRig(t, "")
	dir := r.Dir("work")
	held := r.Stdin(hook.Sample(hook.Codex, dir, "API_TOKEN=hunter2hunter2 terraform destroy"))
	held.Guardian("hook").Says("held this")
	shown := desktop.expect(t, "stopped a command", "terraform destroy")
	if event := notifyEvent(r); strings.Contains(fmt.Sprint(shown, event), "hunter2") {
		t.Errorf("a secret is in %q or %q", shown, event)
	}
	held.Guardian("hook").Says("held this")
	r.Stdin(hook.Sample(hook.Codex, dir, "cd infra && terraform destroy")).Guardian("hook").Says("held this")
	desktop.expect(t, "cd infra")
}

func TestNotifyLeavesTheDesktopAloneWhenTurnedOff(t *testing.T) {
	t.Parallel()
	r, desktop := newNotifyRig(t, "desktop_notifications = false")
	dir := r.Dir("work")
	r.Stdin(hook.Sample(hook.Codex, dir, "terraform destroy")).Guardian("hook").Says("held this")
	notifyEvent(r)
	r.Configure("")
	r.Stdin(hook.Sample(hook.Codex, dir, "cd infra && terraform destroy")).Guardian("hook").Says("held this")
	desktop.expect(t, "cd infra")
}

func TestNotifyOfATrashPastItsBudget(t *testing.T) {
	t.Parallel()
	r, desktop := newNotifyRig(t, `trash_budget = "1kB"`)
	source := r.Dir("work")
	r.Write(source, map[string]string{"big": strings.Repeat("x", 5000)})
	r.In(source).Guardian("rm", "big").OK()
	r.Mount(source, "")
	desktop.expect(t, "past its budget", "guardian trash purge")
	if event := notifyEvent(r); event["event"] != "over_budget" || event["workspace"] != source {
		t.Errorf("the command read %q", event)
	}
}

func TestNotifyCommandDelaysNoHookAndItsFailureIsLogged(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure(`notify = ["sh", "-c", "until [ -e ~/go-on ]; do sleep 0.05; done; echo no phone >&2; exit 3"]`)
	r.Stdin(hook.Sample(hook.Codex, r.Dir("work"), "terraform destroy")).Sh("guardian hook 2>&1 | cat").Says("held this")
	r.Write(r.Home, map[string]string{"go-on": ""})
	r.Eventually("the failure is logged", func() bool {
		logged, _ := os.ReadFile(r.Path(".local/share/guardian/notify.log"))
		return strings.Contains(string(logged), "exit status 3: no phone")
	})
}
