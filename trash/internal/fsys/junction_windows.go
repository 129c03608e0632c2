package fsys

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// symlink makes a junction where one will do. A link to a folder's whole path is usually one,
// and an ordinary user may make no other kind.
func (d Dir) symlink(target, name string) error {
	info, err := os.Stat(target)
	mayBeFolder := err != nil || info.IsDir() // It may be restored later.
	isOnDrive := filepath.IsAbs(target) && len(filepath.VolumeName(target)) == len("C:")
	if mayBeFolder && isOnDrive && d.junction(target, name) == nil {
		return nil
	}
	return os.Symlink(target, d.Join(name))
}

func (d Dir) junction(target, name string) error {
	if err := d.Mkdir(name, 0); err != nil {
		return err
	}
	folder, err := d.create(name, windows.GENERIC_WRITE, windows.OPEN_EXISTING)
	if err == nil {
		point, size := mountPoint(filepath.Clean(target)), uint32(0)
		err = windows.DeviceIoControl(folder, windows.FSCTL_SET_REPARSE_POINT, &point[0], uint32(len(point)), nil, 0, &size, nil)
		err = errors.Join(err, windows.CloseHandle(folder))
	}
	if err != nil {
		return errors.Join(err, d.Rmdir(name))
	}
	return nil
}

// mountPoint returns a junction's REPARSE_DATA_BUFFER. Its two names each end in a zero that their lengths leave out.
func mountPoint(target string) []byte {
	substitute, shown := utf16.Encode([]rune(`\??\`+target)), utf16.Encode([]rune(target))
	size := func(name []uint16) uint16 { return uint16(2 * len(name)) }
	body := slices.Concat([]uint16{0, size(substitute), size(substitute) + 2, size(shown)}, substitute, []uint16{0}, shown, []uint16{0})
	buffer := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, word := range slices.Concat([]uint16{size(body), 0}, body) {
		buffer = binary.LittleEndian.AppendUint16(buffer, word)
	}
	return buffer
}
