extends Reference
# The connection to playmimic: JSON messages and pictures, each behind its length.

const PROTOCOL = 1

var _socket = StreamPeerTCP.new()


func open(hello: Dictionary) -> void:
	_socket.connect_to_host("127.0.0.1", int(OS.get_environment("PLAYMIMIC_PORT")))
	while _socket.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	_socket.set_no_delay(true)
	hello.protocol = PROTOCOL
	hello.token = OS.get_environment("PLAYMIMIC_TOKEN")
	send(hello)


func send(message: Dictionary) -> void:
	send_bytes(to_json(message).to_utf8())


func send_bytes(bytes: PoolByteArray) -> void:
	_socket.put_u32(bytes.size())
	_socket.put_data(bytes)


# Waits for the next request. A lost connection is a request to quit.
func receive() -> Dictionary:
	var length = _socket.get_u32() if _socket.is_connected_to_host() else 0
	var answer = _socket.get_data(length) if length and _socket.is_connected_to_host() else [FAILED]
	return parse_json(answer[1].get_string_from_utf8()) if answer[0] == OK else {"do": "quit"}
