package doctor

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
)

// Setting is a value in force, or one entry of a list, and where it came from.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

func examineSettings(root string) (*config.Settings, Report) {
	settings, err := config.Load(root)
	report := Report{Settings: listSettings(settings)}
	for i, setting := range report.Settings {
		report.Settings[i].Origin = shortenHome(setting.Origin)
	}
	if err != nil {
		report.add(Check{"settings", Failure, err.Error(), "correct it; until then mounts do not start and agents can only read"})
	} else {
		report.add(Check{"settings", OK, "all are valid", ""})
	}
	for _, ignored := range settings.Ignored {
		report.add(Check{"settings", Warning, ignored, "remove it, or set it in your own config.toml"})
	}
	if settings.ConfirmBy == config.Anyone {
		report.add(Check{"settings", Warning, "confirm_by is \"anyone\", so an agent's script can release what was held",
			"outside CI, remove it from " + settings.Origin("confirm_by").String()})
	}
	return settings, report
}

func listSettings(s *config.Settings) []Setting {
	var list []Setting
	s.EachValue(func(key, value string) { list = append(list, Setting{key, value, s.Origin(key).String()}) })
	addPatterns := func(key string, patterns []config.Pattern) {
		for _, pattern := range patterns {
			list = append(list, Setting{key, pattern.Text, pattern.Origin.String()})
		}
	}
	addPatterns("protect", s.Protect)
	addPatterns("protect", s.ProtectedPaths)
	addPatterns("secret", s.Secret)
	addPatterns("not_secret", s.NotSecret)
	addPatterns("disposable", s.Disposable)
	for _, rule := range s.Rules {
		list = append(list, Setting{"rule", rule.Verdict + " " + rule.Command, rule.Origin.String()})
	}
	for _, exception := range s.Exceptions {
		list = append(list, Setting{"exception", strings.TrimSpace(exception.Rule + " " + exception.Command), exception.Origin.String()})
	}
	return list
}
