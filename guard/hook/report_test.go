package hook

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/notice"
)

func TestAConfirmedCommandIsNotWarnedOff(t *testing.T) {
	confirmed, refused := notice.Notice{Kind: notice.Confirmed}, notice.Notice{Kind: notice.Refused}
	if text := describeNews([]notice.Notice{confirmed}); strings.Contains(text, "Do not") || !strings.Contains(text, "agreed") {
		t.Errorf("confirmed: %s", text)
	}
	if text := describeNews([]notice.Notice{refused, confirmed}); !strings.Contains(text, "Do not") {
		t.Errorf("also refused: %s", text)
	}
}
