extends RefCounted
# The connection to playmimic: JSON messages and pictures, each behind its length.

const PROTOCOL = 1

var _socket = StreamPeerTCP.new()


static func is_wanted() -> bool:
	return OS.has_environment("PLAYMIMIC_PORT")


static func launch_seed() -> int:
	return int(OS.get_environment("PLAYMIMIC_SEED"))


# Those of a number, a vector or an array of them. JSON has only words for NaN and infinity.
static func numbers_in(value) -> Array:
	match typeof(value):
		TYPE_VECTOR2, TYPE_VECTOR2I:
			return numbers_in([value.x, value.y])
		TYPE_VECTOR3, TYPE_VECTOR3I:
			return numbers_in([value.x, value.y, value.z])
		TYPE_ARRAY:
			var numbers := []
			for part in value:
				numbers.append_array(numbers_in(part))
			return numbers
	return [float(value) if is_finite(float(value)) else str(value)]


func open(hello: Dictionary) -> void:
	_socket.connect_to_host("127.0.0.1", int(OS.get_environment("PLAYMIMIC_PORT")))
	while _socket.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
		_socket.poll()
	_socket.set_no_delay(true)
	hello.protocol = PROTOCOL
	hello.token = OS.get_environment("PLAYMIMIC_TOKEN")
	send(hello)


func send(message: Dictionary) -> void:
	send_bytes(JSON.stringify(message, "", false, true).to_utf8_buffer())


func send_bytes(bytes: PackedByteArray) -> void:
	_socket.put_u32(bytes.size())
	_socket.put_data(bytes)


# Waits for the next request. A lost connection is a request to quit.
func receive() -> Dictionary:
	var answer = _socket.get_data(4)
	if answer[0] == OK:
		answer = _socket.get_data(answer[1].decode_u32(0))
	if answer[0] != OK:
		return {"do": "quit"}
	return JSON.parse_string(answer[1].get_string_from_utf8())
