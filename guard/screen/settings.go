package screen

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/screen/rules"
)

// While the settings have an error, the line that cannot be read may be the one that
// protects a call's target. So only reading passes, which lets an agent find the error.

func (c *check) settingsWarning() string {
	if c.badSettings == nil {
		return ""
	}
	return strings.ReplaceAll(rules.BadSettings.Reason, "{}", display.Text(c.badSettings.Error())) + ". " + rules.BadSettings.Instead
}
