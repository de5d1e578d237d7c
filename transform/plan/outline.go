package plan

// LastOutline returns the outline of the log that was last staged under a file's live name, or "". A nil history has none.
func (h *History) LastOutline(url string) string {
	if h == nil {
		return ""
	}
	name := ParseName(url)
	if last := h.takenAt(name.LiveURL()); last != nil {
		return last.Outline
	}
	return ""
}
