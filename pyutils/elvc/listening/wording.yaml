en:
  title: Listening test
  intro: >-
    Please use headphones in a quiet room. Your answers stay in this browser, so you can stop and come back.
    At the end, save them as a file and send it to the researcher.
  start: Start
  trial: Trial
  play_first: Play each recording to its end before you answer.
  next: Next
  recording: Recording
  reference: Reference voice
  which: Which recording is easier to understand?
  same: About the same
  naturalness: {ask: "How natural does it sound?", low: very unnatural, high: completely natural}
  intelligibility: {ask: "How easy is it to understand?", low: impossible, high: effortless}
  similarity: {ask: "How like the reference voice is it?", low: quite different, high: the same voice}
  type: Type the words that you hear. If you understand nothing, leave the box empty.
  done: That was the last trial. Thank you.
  save: Save my answers
  save_so_far: Save my answers so far
  broken: A recording cannot be played. Keep the audio folder beside this page; if it came in a zip file, unpack it first.
  forgetful: This browser cannot keep your answers, so do not reload or close the page before you save them.
zh:
  title: 听力测试
  intro: 请在安静的房间里佩戴耳机。答案会保留在本浏览器中，您可以中途休息。结束后请将答案保存为文件，并发给研究人员。
  start: 开始
  trial: 题目
  play_first: 请先完整播放每段录音，再作答。
  next: 下一题
  recording: 录音
  reference: 参考声音
  which: 哪段录音更容易听懂？
  same: 差不多
  naturalness: {ask: 这段录音听起来有多自然？, low: 很不自然, high: 完全自然}
  intelligibility: {ask: 这段录音有多容易听懂？, low: 完全听不懂, high: 毫不费力}
  similarity: {ask: 它与参考声音有多相似？, low: 完全不同, high: 同一个声音}
  type: 请输入您听到的内容。如果完全听不懂，请留空。
  done: 测试结束，谢谢您！
  save: 保存答案
  save_so_far: 保存目前的答案
  broken: 录音无法播放。请将 audio 文件夹与本页面放在一起；如果是压缩包，请先解压。
  forgetful: 本浏览器无法保留答案，保存之前请不要刷新或关闭页面。
