//go:build !linux || likemac

package caller

// imageProbe has no cheap test to offer here, so each request looks its caller up.
type imageProbe struct{}

func openImageProbe(int) imageProbe { return imageProbe{} }
func (*imageProbe) unchanged() bool { return false }
func (*imageProbe) replaced() bool  { return false }
func (*imageProbe) close()          {}
